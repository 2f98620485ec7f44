package dev.copal.system.oracle;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.copal.system.oracle.Tick.Access;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The guest's writable memory as a trace's rows have it, held against the native process.
 *
 * <p>Between system calls the native process holds every byte inverted, except those that the trace
 * says the next instruction reads. So a read that the trace omits spoils the instruction's result,
 * a store that it omits shows even if it stores the same value, and so does one that never was.
 */
final class ClaimedMemory {
  /**
   * One mapping: {@code claimed} by the trace, and what the process should now have {@code held}.
   */
  private static final class Region {
    final Span span;
    final boolean executable;
    final byte[] claimed;
    final byte[] held;

    Region(Span span, boolean executable, byte[] bytes) {
      this.span = span;
      this.executable = executable;
      claimed = bytes;
      held = bytes.clone();
    }

    int offsetOf(long address) {
      return (int) (address - span.start());
    }
  }

  private final Tracee tracee;
  private final List<Region> regions = new ArrayList<>();
  private boolean hidden;

  ClaimedMemory(Tracee tracee) {
    this.tracee = tracee;
    load();
  }

  /** Checks an instruction's reads, and readies the process to run it. */
  void beforeInstruction(List<Access> rows, Span input) {
    setHidden(true);
    for (Access row : rows) {
      if (!row.write()) {
        takeInput(row, input);
        hold(row.span(), false, true);
      }
    }
    for (Access row : rows) {
      if (row.write()) {
        claim(row);
      } else {
        checkRead(row);
      }
    }
  }

  /** Checks all writable memory. What was written to {@code excused} may differ. */
  void afterInstruction(List<Access> rows, List<Span> excused) {
    for (Access row : rows) {
      if (row.write()) {
        hold(row.span(), false, false);
        excused.forEach(span -> overwrite(row, span));
      }
    }
    for (Region region : regions) {
      compare(region, region.span, rows);
    }
    rows.forEach(row -> hold(row.span(), true, true));
  }

  /** The kernel's reads are not recorded, so it gets to see everything. */
  void beforeKernel() {
    setHidden(false);
  }

  /** Checks what the kernel wrote, and that the rest is the same unless it was {@code remapped}. */
  void afterKernel(List<Access> writes, List<Span> remapped, List<Span> excused) {
    for (Access write : writes) {
      excused.forEach(span -> overwrite(write, span));
      if (regionOf(write.address()) == null) {
        checkRead(write);
      } else {
        claim(write);
        hold(write.span(), false, false);
      }
    }
    for (Region region : regions) {
      for (long page = region.span.start(); page < region.span.end(); page += 4096) {
        long start = page;
        if (remapped.stream().noneMatch(span -> span.contains(start))) {
          compare(region, new Span(page, 4096), writes);
        }
      }
    }
    load();
  }

  private void load() {
    regions.clear();
    for (String line : new String(tracee.procFile("maps"), UTF_8).lines().toList()) {
      String[] fields = line.split("[- ]", 3);
      if (fields[2].startsWith("rw")) {
        Span span = Span.between(Long.parseLong(fields[0], 16), Long.parseLong(fields[1], 16));
        byte[] bytes = tracee.read(span.start(), (int) span.size());
        regions.add(new Region(span, fields[2].startsWith("rwx"), bytes));
      }
    }
  }

  private void setHidden(boolean wanted) {
    if (hidden != wanted) {
      hidden = wanted;
      regions.forEach(region -> hold(region.span, wanted, true));
    }
  }

  /** Sets what a span should hold, and with {@code store} makes it so. Code is never inverted. */
  private void hold(Span span, boolean inverted, boolean store) {
    for (Region region : regions) {
      long start = Math.max(span.start(), region.span.start());
      long end = Math.min(span.end(), region.span.end());
      if (start < end) {
        int from = region.offsetOf(start);
        int to = region.offsetOf(end);
        int flip = inverted && !region.executable ? -1 : 0;
        for (int i = from; i < to; i++) {
          region.held[i] = (byte) (region.claimed[i] ^ flip);
        }
        if (store) {
          tracee.write(start, region.held, from, to - from);
        }
      }
    }
  }

  private void claim(Access write) {
    for (int i = 0; i < write.bytes().length; i++) {
      long address = write.address() + i;
      Region region = regionOf(address);
      if (region == null) {
        throw new Disagreement("the trace writes to %#x, which is not writable", address);
      }
      region.claimed[region.offsetOf(address)] = write.bytes()[i];
    }
  }

  private void takeInput(Access read, Span input) {
    for (int i = 0; i < read.bytes().length; i++) {
      if (input.contains(read.address() + i)) {
        claim(new Access(read.address() + i, new byte[] {read.bytes()[i]}, true));
      }
    }
  }

  private void overwrite(Access write, Span span) {
    long start = Math.max(span.start(), write.address());
    long end = Math.min(span.end(), write.span().end());
    if (start < end) {
      tracee.write(start, write.bytes(), (int) (start - write.address()), (int) (end - start));
    }
  }

  private void checkRead(Access read) {
    int size = read.bytes().length;
    byte[] actual = tracee.read(read.address(), size);
    if (actual.length < size) {
      throw new Disagreement("the trace has %d unreadable bytes at %#x", size, read.address());
    }
    for (int i = 0; i < size; i++) {
      Region region = regionOf(read.address() + i);
      if (region != null) {
        actual[i] = region.claimed[region.offsetOf(read.address() + i)];
      }
    }
    int at = Arrays.mismatch(actual, read.bytes());
    if (at >= 0) {
      throw new Disagreement(
          "the trace reads %02x at %#x, where memory has %02x",
          read.bytes()[at], read.address() + at, actual[at]);
    }
  }

  private void compare(Region region, Span span, List<Access> rows) {
    MemorySegment actual = tracee.view(span.start(), (int) span.size());
    MemorySegment held =
        MemorySegment.ofArray(region.held).asSlice(region.offsetOf(span.start()), span.size());
    long at = actual.mismatch(held);
    if (at < 0) {
      return;
    }
    long address = span.start() + at;
    if (at == actual.byteSize()) {
      throw new Disagreement("%#x is gone, which the trace does not say", address);
    }
    byte found = actual.get(JAVA_BYTE, at);
    if (rows.stream().anyMatch(row -> row.write() && row.span().contains(address))) {
      throw new Disagreement(
          "the trace writes %02x at %#x, where memory has %02x",
          held.get(JAVA_BYTE, at), address, found);
    }
    throw new Disagreement("%02x was written at %#x, but the trace has no row", found, address);
  }

  private @Nullable Region regionOf(long address) {
    for (Region region : regions) {
      if (region.span.contains(address)) {
        return region;
      }
    }
    return null;
  }
}
