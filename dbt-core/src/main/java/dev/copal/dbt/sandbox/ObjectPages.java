package dev.copal.dbt.sandbox;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.Libc;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.store.Contents;
import java.lang.foreign.Arena;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntPredicate;

/**
 * The pages of a trace's memory objects, as slices of one sparse file in memory. Mapping those
 * leaves sharing and copy-on-write to the kernel, as they were in the recorded run.
 */
final class ObjectPages implements AutoCloseable {
  private static final long SLICE_BYTES = 1L << 44;
  private static final int MOST_SLICES = 1 << 18;

  /** FALLOC_FL_PUNCH_HOLE and FALLOC_FL_KEEP_SIZE. */
  private static final int PUNCH_HOLE = 0x3;

  /** The number under which the sandbox's processes inherit the file. */
  final int number;

  private final Descriptor file;
  private final Map<Integer, Integer> slices = new HashMap<>();
  private final BitSet taken = new BitSet();
  private final Set<Integer> changed = new HashSet<>();
  private Contents contents;

  ObjectPages(Contents contents) {
    this.contents = contents;
    try (Arena arena = Arena.ofConfined()) {
      number =
          (int) check(Libc.syscall(Syscall.MEMFD_CREATE, arena.allocateFrom("copal").address(), 0));
    }
    check(Libc.syscall(Syscall.FTRUNCATE, number, SLICE_BYTES * MOST_SLICES));
    file = Objects.requireNonNull(Descriptor.open(ByteString.of("/proc/self/fd/" + number), true));
  }

  Contents contents() {
    return contents;
  }

  /** Forgets every object. They next start as other contents have them. */
  void reset(Contents others) {
    List.copyOf(slices.keySet()).forEach(this::drop);
    contents = others;
  }

  /** Where in the file a mapping's pages start. */
  long offsetOf(Mapping mapping) {
    long end = mapping.offsetOf(mapping.end());
    if (mapping.offset() < 0 || end < 0 || end > SLICE_BYTES) {
      throw new RecordingFailure(mapping.name() + " is mapped too far into the file");
    }
    return sliceOf(mapping.object()) + mapping.offset();
  }

  void noteChanged(int object) {
    changed.add(object);
  }

  boolean hasChanged(int object) {
    return changed.contains(object);
  }

  void write(Mapping mapping, byte[] bytes) {
    noteChanged(mapping.object());
    put(offsetOf(mapping), bytes);
  }

  void overwrite(Change.ObjectWrite write) {
    long start = Math.clamp(write.start(), 0, SLICE_BYTES);
    long end = Math.clamp(write.end(), start, SLICE_BYTES);
    long slice = sliceOf(write.object());
    noteChanged(write.object());
    clear(slice + start, end - start);
    copy(write.source(), start, end, slice);
  }

  /** Gives what an object holds now, in chunks, with their offsets. */
  void forEachChunk(int object, BiConsumer<Long, byte[]> action) {
    long slice = sliceOf(object);
    for (long at = file.nextData(slice); at < slice + SLICE_BYTES; ) {
      long start = at & -Contents.LARGEST_CHUNK;
      action.accept(start - slice, file.read(start, Contents.LARGEST_CHUNK));
      at = file.nextData(start + Contents.LARGEST_CHUNK);
    }
  }

  int count() {
    return slices.size();
  }

  /** Frees the objects that no mapping shows, unless they would then lose their changes. */
  void sweep(Set<Integer> mapped, IntPredicate canBeMappedAgain) {
    for (int object : List.copyOf(slices.keySet())) {
      if (!mapped.contains(object) && !(hasChanged(object) && canBeMappedAgain.test(object))) {
        drop(object);
      }
    }
  }

  @Override
  public void close() {
    file.close();
    Libc.syscall(Syscall.CLOSE, number, 0);
  }

  private void drop(int object) {
    int slice = Objects.requireNonNull(slices.remove(object));
    taken.clear(slice);
    changed.remove(object);
    clear(slice * SLICE_BYTES, SLICE_BYTES);
  }

  private long sliceOf(int object) {
    Integer slice = slices.get(object);
    if (slice == null) {
      slice = taken.nextClearBit(0);
      if (slice == MOST_SLICES) {
        throw new RecordingFailure("the program has more than " + MOST_SLICES + " files mapped");
      }
      taken.set(slice);
      slices.put(object, slice);
      copy(object, 0, SLICE_BYTES, slice * SLICE_BYTES);
    }
    return slice * SLICE_BYTES;
  }

  private void copy(int source, long start, long end, long slice) {
    contents.forEachPiece(source, start, end, (offset, bytes) -> put(slice + offset, bytes));
  }

  private void put(long offset, byte[] bytes) {
    if (!file.write(offset, bytes)) {
      throw new RecordingFailure("out of memory for the program's files");
    }
  }

  private void clear(long offset, long length) {
    if (length > 0) {
      check(Libc.syscall(Syscall.FALLOCATE, number, PUNCH_HOLE, offset, length));
    }
  }

  private static long check(long result) {
    if (result < 0) {
      throw new RecordingFailure("cannot make a file in memory: " + Libc.describe(result));
    }
    return result;
  }
}
