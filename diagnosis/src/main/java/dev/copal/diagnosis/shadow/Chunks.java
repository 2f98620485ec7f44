package dev.copal.diagnosis.shadow;

import java.lang.foreign.Arena;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The memory that the shadows of all address spaces take, and the cache through which it is found.
 */
final class Chunks implements AutoCloseable {
  /**
   * The shadow of {@link ShadowMemory#CHUNK_BYTES} of the guest. Spaces share it after a fork,
   * until one uses it.
   */
  static final class Chunk {
    /** 0 until it is used. Until then, all of its bytes have one state. */
    long address;

    int uniformState;
    int users = 1;

    /**
     * One for every {@link ShadowMemory#BIRTH_BYTES}, once an undefined value has been stored here.
     */
    @Nullable Birth @Nullable [] births;
  }

  private static final long BYTES = ShadowMemory.VALUES + ShadowMemory.CHUNK_BYTES + Long.BYTES;

  private final Arena arena = Arena.ofShared();
  private final Deque<Long> unused = new ArrayDeque<>();
  private final long[] slots;
  private final BitSet cached = new BitSet();

  Chunks(long[] slots) {
    this.slots = slots;
    Arrays.fill(slots, ShadowSlots.CACHED_CHUNKS, ShadowSlots.CACHED_DISTANCES, -1);
  }

  /** The address of a byte's state, or 0 if its chunk is not in the cache. */
  long cached(long address) {
    long number = address >>> ShadowMemory.CHUNK_BITS;
    return slots[ShadowSlots.CACHED_CHUNKS + lineOf(number)] == number
        ? address + slots[ShadowSlots.CACHED_DISTANCES + lineOf(number)]
        : 0;
  }

  void cache(long number, Chunk chunk) {
    slots[ShadowSlots.CACHED_CHUNKS + lineOf(number)] = number;
    slots[ShadowSlots.CACHED_DISTANCES + lineOf(number)] =
        chunk.address - (number << ShadowMemory.CHUNK_BITS);
    cached.set(lineOf(number));
  }

  void evict(long number) {
    slots[ShadowSlots.CACHED_CHUNKS + lineOf(number)] = -1;
  }

  void evictAll() {
    cached.stream().forEach(this::evict);
    cached.clear();
  }

  /** The chunk itself, or a copy of it, with memory that no other space uses. */
  Chunk own(Chunk chunk) {
    if (chunk.users == 1 && chunk.address != 0) {
      return chunk;
    }
    Chunk copy = new Chunk();
    copy.address = unused.isEmpty() ? arena.allocate(BYTES, 64).address() : unused.pop();
    if (chunk.address == 0) {
      Native.fill(copy.address, BYTES, 0);
      Native.fill(copy.address, ShadowMemory.CHUNK_BYTES, chunk.uniformState);
    } else {
      Native.copy(chunk.address, copy.address, BYTES);
      copy.births = chunk.births == null ? null : chunk.births.clone();
    }
    release(chunk);
    return copy;
  }

  void release(Chunk chunk) {
    if (--chunk.users == 0 && chunk.address != 0) {
      unused.push(chunk.address);
    }
  }

  @Override
  public void close() {
    arena.close();
  }

  private static int lineOf(long number) {
    return (int) number & (ShadowSlots.CACHE_SIZE - 1);
  }
}
