package dev.copal.rerun.rebuilt;

import static dev.copal.base.linux.Mman.MADV_DONTNEED;
import static dev.copal.base.linux.Mman.MAP_ANONYMOUS;
import static dev.copal.base.linux.Mman.MAP_PRIVATE;
import static dev.copal.base.linux.Mman.MAP_SHARED;
import static dev.copal.base.linux.Mman.MAP_TYPE;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.Director;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.rerun.Request;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Maps anonymous memory with the recorded contents wherever the program maps a file. */
final class FileMappings {

  /** From here on advice poisons pages, which is no longer the caller's own business. */
  private static final int MADV_HWPOISON = 100;

  private static final int MADV_SOFT_OFFLINE = 101;
  private static final int PIECE_BYTES = 1 << 20;
  private static final long LARGEST_BYTES = 4L << 30;

  /** A recorded mapping in a recorded space, how far away its stand-in lies, and what made it. */
  private record StandIn(int space, Mapping recorded, long distance, SystemCall mmap) {
    StandIn clip(long start, long end) {
      return new StandIn(space, recorded.clip(start, end), distance, mmap);
    }

    boolean overlaps(long address, long length) {
      return address < recorded.end() + distance && address + length > recorded.start() + distance;
    }
  }

  private final Recording recording;
  private final Remarks remarks;
  private final Map<Long, List<Change>> changes = new HashMap<>();

  private final Set<Integer> rewritten = new HashSet<>();

  /** By the new run's address space. */
  private final Map<Integer, List<StandIn>> standIns = new HashMap<>();

  FileMappings(Recording recording, Remarks remarks) {
    this.recording = recording;
    this.remarks = remarks;
    for (Timed timed : recording.trace().history()) {
      if (timed.change() instanceof Change.Mapped || timed.change() instanceof Change.ObjectWrite) {
        changes.computeIfAbsent(timed.time(), _ -> new ArrayList<>()).add(timed.change());
      }
    }
  }

  /** For an {@code mmap} of a descriptor that succeeded in the recording. */
  Director.Verdict map(ReplayedThread thread, Request recorded, Request live) {
    Mapping mapping =
        changes.getOrDefault(recorded.call().endTime(), List.of()).stream()
            .flatMap(
                change ->
                    change instanceof Change.Mapped(Mapping made)
                        ? Stream.of(made)
                        : Stream.empty())
            .findFirst()
            .orElse(null);
    MemoryObject object = mapping == null ? null : recording.spaces().object(mapping.object());
    if (mapping == null
        || (object != null && object.kind() == MemoryObject.Kind.UNKNOWN)
        || mapping.end() - mapping.start() > LARGEST_BYTES) {
      throw new Mismatch("maps a device or a very large file, whose contents cannot be replayed");
    }
    tellIfAliased(mapping);
    long[] arguments = live.arguments().clone();
    // We could not fill shared memory that is read-only.
    int type = mapping.shared() && mapping.allows(Mapping.WRITE) ? MAP_SHARED : MAP_PRIVATE;
    arguments[3] = (arguments[3] & ~MAP_TYPE) | type | MAP_ANONYMOUS;
    arguments[4] = -1;
    arguments[5] = 0;
    thread.onReturn =
        address -> {
          if (Errno.isError(address)) {
            throw new Mismatch("cannot be given memory for a file: " + Errno.message(address));
          }
          StandIn standIn =
              new StandIn(
                  recorded.call().thread().space(),
                  mapping,
                  address - mapping.start(),
                  recorded.call());
          forget(thread, address, live.argument(1));
          of(thread).add(standIn);
          fill(thread, standIn, recorded.call(), true);
          return address;
        };
    return new Director.Verdict.Run(arguments);
  }

  /** For a {@link CallRole#LOCAL} call, which must not show that a stand-in is no file. */
  Director.Verdict manage(ReplayedThread thread, Request live) {
    boolean touches =
        of(thread).stream().anyMatch(each -> each.overlaps(live.argument(0), live.argument(1)));
    int advice = live.number() == Syscall.MADVISE ? live.integer(2) : 0;
    if (advice == MADV_HWPOISON || advice == MADV_SOFT_OFFLINE) {
      throw new Mismatch("gives advice that concerns the whole machine");
    } else if (touches && advice == MADV_DONTNEED) {
      thread.onReturn =
          result -> {
            refill(thread, live.argument(0), Mapping.pages(live.argument(1)));
            return result;
          };
    } else if (touches && live.number() == Syscall.MREMAP) {
      throw new Mismatch("resizes or moves a mapped file, which cannot be replayed");
    } else if (touches && (live.number() == Syscall.MUNMAP || live.number() == Syscall.MMAP)) {
      thread.onReturn =
          result -> {
            forget(
                thread,
                live.number() == Syscall.MMAP ? result : live.argument(0),
                Errno.isError(result) ? 0 : live.argument(1));
            return result;
          };
    }
    return new Director.Verdict.Run(live.arguments());
  }

  /** Shows in the stand-ins what a recorded call wrote to their files. */
  void follow(ReplayedThread thread, SystemCall call) {
    for (Change change : changes.getOrDefault(call.endTime(), List.of())) {
      if (change instanceof Change.ObjectWrite write) {
        for (StandIn standIn : of(thread)) {
          Mapping mapping = standIn.recorded();
          long from = Math.max(write.start(), mapping.offset());
          long to = Math.min(write.end(), mapping.offsetOf(mapping.end()));
          long toAddress = mapping.start() - mapping.offset();
          if (mapping.object() == write.object() && from < to) {
            fill(thread, standIn.clip(from + toAddress, to + toAddress), call, false);
          }
        }
        rewritten.add(write.object());
        tellIfShownElsewhere(write.object(), call);
      }
    }
  }

  void forked(ReplayedThread parent, ReplayedThread child, int recordedSpace) {
    standIns.putIfAbsent(
        child.guest.identity().space(),
        new ArrayList<>(
            of(parent).stream()
                .map(
                    each ->
                        new StandIn(recordedSpace, each.recorded(), each.distance(), each.mmap()))
                .toList()));
  }

  /** Discarded pages show their file again, and not zeros. */
  private void refill(ReplayedThread thread, long address, long length) {
    for (StandIn standIn : of(thread)) {
      if (standIn.overlaps(address, length) && !isStoredThrough(standIn.recorded())) {
        if (rewritten.contains(standIn.recorded().object())) {
          throw new Mismatch("discards pages of a mapped file that it has written to");
        }
        long from = address - standIn.distance();
        fill(thread, standIn.clip(from, from + length), standIn.mmap(), true);
      }
    }
  }

  /** With what a recorded call left there. */
  private void fill(ReplayedThread thread, StandIn standIn, SystemCall call, boolean fresh) {
    Mapping part = standIn.recorded();
    for (long at = part.start(); at < part.end(); at += PIECE_BYTES) {
      byte[] bytes =
          recording
              .memory()
              .read(
                  call.thread().space(),
                  at,
                  (int) Math.min(PIECE_BYTES, part.end() - at),
                  call.endTime() + 1)
              .bytes();
      if (!fresh || !Arrays.equals(bytes, new byte[bytes.length])) {
        thread.guest.write(at + standIn.distance(), bytes);
      }
    }
  }

  private void forget(ReplayedThread thread, long address, long length) {
    List<StandIn> all = of(thread);
    for (StandIn standIn : List.copyOf(all)) {
      if (length > 0 && standIn.overlaps(address, length)) {
        all.remove(standIn);
        Mapping mapping = standIn.recorded();
        long from = address - standIn.distance();
        long to = (from + length + Mapping.PAGE_SIZE - 1) & -Mapping.PAGE_SIZE;
        if (mapping.start() < from) {
          all.add(standIn.clip(mapping.start(), from));
        }
        if (to < mapping.end()) {
          all.add(standIn.clip(to, mapping.end()));
        }
      }
    }
  }

  private void tellIfAliased(Mapping mapping) {
    boolean aliased =
        standIns.values().stream()
            .flatMap(List::stream)
            .map(StandIn::recorded)
            .anyMatch(
                other ->
                    other.object() == mapping.object()
                        && mapping.object() != MemoryObject.NONE
                        && other.offset() < mapping.offsetOf(mapping.end())
                        && mapping.offset() < other.offsetOf(other.end())
                        && (isStoredThrough(other) || isStoredThrough(mapping)));
    if (aliased) {
      remarks.once(
          mapping.name(),
          () ->
              mapping.name()
                  + " is mapped twice, and a store through one mapping will not show in the other");
    }
  }

  private void tellIfShownElsewhere(int object, SystemCall call) {
    standIns.values().stream()
        .flatMap(List::stream)
        .filter(each -> each.recorded().object() == object && each.space() != call.thread().space())
        .map(each -> each.recorded().name())
        .forEach(
            name ->
                remarks.once(
                    name,
                    () ->
                        "one process writes to "
                            + name
                            + ", which will not show in the mapping of another"));
  }

  private static boolean isStoredThrough(Mapping mapping) {
    return mapping.shared() && mapping.allows(Mapping.WRITE);
  }

  private List<StandIn> of(ReplayedThread thread) {
    return standIns.computeIfAbsent(thread.guest.identity().space(), _ -> new ArrayList<>());
  }
}
