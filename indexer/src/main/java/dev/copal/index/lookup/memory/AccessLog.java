package dev.copal.index.lookup.memory;

import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.TickRange;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.Replay;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The reads or the writes of one segment, in order, and hashed by the 16-byte granules that they
 * touch. A row is four words:
 *
 * <pre>
 * | stamp | address | value | thread:28, block number:21, instruction:7, size:8 |
 * </pre>
 *
 * Above 8 bytes the value is a place in {@link #wide}. A size of 0 marks a write by the kernel, and
 * the value is its place in {@link #kernelWrites}.
 */
final class AccessLog {
  /** Sees a row that overlaps one part of a span, and says whether to go on in that part. */
  interface Visitor {
    boolean visit(int row, long partStart, long partEnd);
  }

  /** The accesses that overlap {@code first} to {@code last} and come before a tick. */
  record Reach(long first, long last, int endTick) {
    static final Reach ALL = new Reach(Long.MIN_VALUE, Long.MAX_VALUE, Integer.MAX_VALUE);

    private static final long NEIGHBOURS = 256;

    boolean covers(Reach other) {
      return first <= other.first && last >= other.last && endTick >= other.endTick;
    }

    /** With what the next question is likely to be about. */
    Reach widened(Timeline line) {
      return new Reach(
          first & -NEIGHBOURS, last | (NEIGHBOURS - 1), TickRange.around(line, endTick).end());
    }
  }

  @SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
  private record KernelWrite(long pc, byte[] bytes) {}

  static final int GRANULE_BITS = 4;
  private static final int WORDS = 4;
  private static final int ADDRESS = 1;
  private static final int VALUE = 2;
  private static final int CAUSE = 3;
  private static final int INSTRUCTION_AT = 8;
  private static final int BLOCK_AT = 15;
  private static final int THREAD_AT = 36;

  final Reach reach;

  private final Stamps stamps;
  private final long firstStamp;
  private final Block[] blocks;
  private final List<GuestThread> threads = new ArrayList<>();
  private final List<KernelWrite> kernelWrites = new ArrayList<>();
  private long[] rows = new long[64 * WORDS];
  private int count;
  private byte[] wide = new byte[RecipeStep.LARGEST_ACCESS];
  private int wideUsed;
  private long kernelBytes;
  private long lastStamp;
  private int[] bucketStarts = {};
  private int[] bucketRows = {};

  AccessLog(Replay replay, Stamps stamps, long startTime, boolean write, Reach reach) {
    this.reach = reach;
    this.stamps = stamps;
    firstStamp = stamps.of(startTime);
    Timeline line = replay.timeline();
    blocks = new Block[line.blockCount()];
    Arrays.setAll(blocks, line::block);
    Map<GuestThread, Integer> numbers = new HashMap<>();
    long thread = 0;
    while (replay.advance(reach.endTick)) {
      switch (replay.event()) {
        case null -> addAll(replay.accesses(), thread, write);
        case Event.Switch(GuestThread next) -> {
          if (numbers.putIfAbsent(next, threads.size()) == null) {
            threads.add(next);
          }
          thread = (long) numbers.getOrDefault(next, 0) << THREAD_AT;
        }
        case Event.KernelStep step when write -> addAll(step, replay.tick() - 1, thread);
        default -> {}
      }
    }
    hashRows();
  }

  long bytes() {
    return (long) rows.length * Long.BYTES
        + ((long) bucketStarts.length + bucketRows.length + blocks.length) * Integer.BYTES
        + wide.length
        + kernelBytes;
  }

  long stamp(int row) {
    return rows[WORDS * row];
  }

  long address(int row) {
    return rows[WORDS * row + ADDRESS];
  }

  int size(int row) {
    int size = (int) rows[WORDS * row + CAUSE] & 0xff;
    return size != 0 ? size : kernelWrite(row).bytes().length;
  }

  byte byteOf(int row, int index) {
    long value = rows[WORDS * row + VALUE];
    int size = (int) rows[WORDS * row + CAUSE] & 0xff;
    if (size == 0) {
      return kernelWrite(row).bytes()[index];
    }
    return size > Long.BYTES ? wide[(int) value + index] : (byte) (value >>> (index * Byte.SIZE));
  }

  Access access(int row, long shift) {
    long cause = rows[WORDS * row + CAUSE];
    long time = stamps.time(stamp(row));
    GuestThread thread = thread(row);
    if ((cause & 0xff) == 0) {
      KernelWrite write = kernelWrite(row);
      Tick tick = new Tick(time, thread, write.pc(), null, 0);
      return new Access(tick, address(row), write.bytes(), address(row) + shift);
    }
    Block block = blocks[(int) (cause >>> BLOCK_AT) & (Timeline.MOST_BLOCKS - 1)];
    int instruction = (int) (cause >>> INSTRUCTION_AT) & 127;
    byte[] bytes = new byte[size(row)];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = byteOf(row, i);
    }
    Tick tick = new Tick(time, thread, block.pcOf(instruction), block, instruction);
    return new Access(tick, address(row), bytes, address(row) + shift);
  }

  /**
   * Visits the rows in a span. The span is cut into parts, and each part is visited in order of
   * time, so a row may be visited more than once.
   */
  void walk(Span span, boolean backward, Visitor visitor) {
    long first = span.start() >> GRANULE_BITS;
    long last = (span.end() - 1) >> GRANULE_BITS;
    if (last - first > count) {
      walk(span, span.start(), span.end(), -1, backward, visitor);
      return;
    }
    for (long granule = first; granule <= last; granule++) {
      long start = granule == first ? span.start() : granule << GRANULE_BITS;
      long end = granule == last ? span.end() : (granule + 1) << GRANULE_BITS;
      walk(span, start, end, bucket(granule), backward, visitor);
    }
  }

  /** Goes through one bucket, or with -1 through all rows. */
  private void walk(
      Span span, long start, long end, int bucket, boolean backward, Visitor visitor) {
    int low = firstFrom(bucket, span.from());
    int high = firstFrom(bucket, span.to());
    for (int done = 0; done < high - low; done++) {
      int row = rowAt(bucket, backward ? high - 1 - done : low + done);
      if (address(row) < end
          && address(row) + size(row) > start
          && thread(row).space() == span.space()
          && !visitor.visit(row, start, end)) {
        return;
      }
    }
  }

  private int firstFrom(int bucket, long stamp) {
    int low = bucket < 0 ? 0 : bucketStarts[bucket];
    int high = bucket < 0 ? count : bucketStarts[bucket + 1];
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (stamp(rowAt(bucket, middle)) < stamp) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private int rowAt(int bucket, int place) {
    return bucket < 0 ? place : bucketRows[place];
  }

  private GuestThread thread(int row) {
    return threads.get((int) (rows[WORDS * row + CAUSE] >>> THREAD_AT));
  }

  private KernelWrite kernelWrite(int row) {
    return kernelWrites.get((int) rows[WORDS * row + VALUE]);
  }

  private void addAll(Effects accesses, long thread, boolean write) {
    long first = reach.first;
    long last = reach.last;
    for (int row = 0, total = accesses.count(); row < total; row++) {
      // Rows that are left out take a stamp too, so that every log of a segment agrees.
      long stamp = nextStamp(accesses.tick(row));
      long address = accesses.address(row);
      int size = accesses.size(row);
      if (address <= last && address + size > first && accesses.isWrite(row) == write) {
        long cause =
            thread
                | (long) accesses.blockNumber(row) << BLOCK_AT
                | (long) accesses.instruction(row) << INSTRUCTION_AT
                | size;
        add(stamp, address, size > Long.BYTES ? keep(accesses, row) : accesses.value(row), cause);
      }
    }
  }

  private void addAll(Event.KernelStep step, int tick, long thread) {
    for (Change change : step.changes()) {
      if (change instanceof Change.MemoryWrite(long address, byte[] bytes) && bytes.length > 0) {
        add(nextStamp(tick), address, kernelWrites.size(), thread);
        kernelWrites.add(new KernelWrite(step.pc(), bytes));
        kernelBytes += bytes.length;
      }
    }
  }

  private long nextStamp(int tick) {
    lastStamp = stamps.after(lastStamp, firstStamp, tick);
    return lastStamp;
  }

  private int keep(Effects accesses, int row) {
    if (wide.length - wideUsed < RecipeStep.LARGEST_ACCESS) {
      wide = Arrays.copyOf(wide, 2 * wide.length);
    }
    accesses.copyBytes(row, wide, wideUsed);
    wideUsed += accesses.size(row);
    return wideUsed - accesses.size(row);
  }

  private void add(long stamp, long address, long value, long cause) {
    int at = WORDS * count++;
    if (at == rows.length) {
      rows = Arrays.copyOf(rows, 2 * at);
    }
    rows[at] = stamp;
    rows[at + ADDRESS] = address;
    rows[at + VALUE] = value;
    rows[at + CAUSE] = cause;
  }

  /** A counting sort, filled from the back so that each bucket's rows ascend. */
  private void hashRows() {
    long entries = count + (kernelBytes >> GRANULE_BITS);
    bucketStarts = new int[(int) Long.highestOneBit(entries / 2 + 2) + 1];
    for (int row = 0; row < count; row++) {
      long last = (address(row) + size(row) - 1) >> GRANULE_BITS;
      for (long granule = address(row) >> GRANULE_BITS; granule <= last; granule++) {
        bucketStarts[bucket(granule)]++;
      }
    }
    for (int i = 1; i < bucketStarts.length; i++) {
      bucketStarts[i] += bucketStarts[i - 1];
    }
    bucketRows = new int[bucketStarts[bucketStarts.length - 1]];
    for (int row = count - 1; row >= 0; row--) {
      long last = (address(row) + size(row) - 1) >> GRANULE_BITS;
      for (long granule = address(row) >> GRANULE_BITS; granule <= last; granule++) {
        bucketRows[--bucketStarts[bucket(granule)]] = row;
      }
    }
  }

  private int bucket(long granule) {
    return (int) (granule + (granule >> 13) * 0x9e3779b1L) & (bucketStarts.length - 2);
  }
}
