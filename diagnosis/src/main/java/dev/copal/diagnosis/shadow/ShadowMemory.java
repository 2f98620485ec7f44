package dev.copal.diagnosis.shadow;

import dev.copal.diagnosis.shadow.Chunks.Chunk;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The shadow of one address space. Only the running space's may be used. Each byte of the guest has
 * one in three planes:
 *
 * <pre>
 * state  DEFINED, FRESH, COPIED, WATCHED, FREED or SLACK
 * tag    a byte of a tag, so that a pointer keeps its object however it is copied
 * value  what the program last stored there; in a COPIED byte, which of its bits are undefined
 * </pre>
 */
public final class ShadowMemory {
  /** Also whatever nothing is known about. */
  public static final int DEFINED = 0;

  /** Not written since its block or frame began. */
  public static final int FRESH = 1;

  /** Written with a value that was undefined, at least in part. */
  public static final int COPIED = 2;

  /** A return address whose use is to be reported. It is defined. */
  public static final int WATCHED = 4;

  /** A state that has this bit may not be accessed. */
  public static final int FREED = 0x80;

  /** Just past the end of a block. */
  public static final int SLACK = 0xc0;

  /** The bits of the states of undefined bytes. */
  public static final int UNDEFINED = FRESH | COPIED;

  private static final int ANY_STATE = 0xff;

  static final int CHUNK_BITS = 16;
  static final int CHUNK_BYTES = 1 << CHUNK_BITS;
  static final int BIRTH_BYTES = 4;

  /**
   * Where the other planes are, from the states. They are staggered, so that they do not share
   * cache sets.
   */
  static final int TAGS = CHUNK_BYTES + 1088;

  static final int VALUES = 2 * TAGS;
  static final long EACH_BYTE = 0x0101010101010101L;

  /** Hears of a defined word that may be a pointer. */
  public interface WordVisitor {
    void visit(long value, long tag);
  }

  /** Part of a range that lies in one chunk. */
  private interface PieceAction {
    void apply(long address, int size);
  }

  private final Chunks pool;
  private final Map<Long, Chunk> chunks = new HashMap<>();

  ShadowMemory(Chunks pool) {
    this.pool = pool;
  }

  ShadowMemory fork() {
    ShadowMemory child = new ShadowMemory(pool);
    child.chunks.putAll(chunks);
    chunks.values().forEach(chunk -> chunk.users++);
    pool.evictAll();
    return child;
  }

  void release() {
    chunks.values().forEach(pool::release);
    chunks.clear();
    pool.evictAll();
  }

  /** The address of a byte's state. Its chunk is in the cache from now on. */
  long locate(long address) {
    long state = pool.cached(address);
    if (state == 0) {
      long number = address >>> CHUNK_BITS;
      Chunk known = chunks.get(number);
      Chunk chunk = pool.own(known != null ? known : new Chunk());
      chunks.put(number, chunk);
      pool.cache(number, chunk);
      state = pool.cached(address);
    }
    return state;
  }

  public int state(long address) {
    return Native.getByte(locate(address));
  }

  /** Of up to 8 bytes. Memory that the program has not written reads as zeros. */
  public long value(long address, int size) {
    return read(VALUES, address, size);
  }

  public long tag(long address, int size) {
    return read(TAGS, address, size);
  }

  public void setTag(long address, int size, long tag) {
    write(TAGS, address, size, tag);
  }

  long read(int plane, long address, int size) {
    if (size <= restOfChunk(address)) {
      return Native.getLong(locate(address) + plane) & lowBytes(size);
    }
    int first = restOfChunk(address);
    return read(plane, address, first)
        | read(plane, address + first, size - first) << (first * Byte.SIZE);
  }

  void write(int plane, long address, int size, long word) {
    int first = Math.min(size, restOfChunk(address));
    long at = locate(address) + plane;
    Native.putLong(at, (Native.getLong(at) & ~lowBytes(first)) | (word & lowBytes(first)));
    if (first < size) {
      write(plane, address + first, size - first, word >>> (first * Byte.SIZE));
    }
  }

  /**
   * Marks some bits of up to 8 bytes that have just been stored as undefined. {@code birth} is that
   * of the first.
   */
  void markUndefined(long address, int size, long bits, @Nullable Birth birth) {
    int first = Long.numberOfTrailingZeros(bits) / Byte.SIZE;
    long group = -1;
    for (int i = first; birth != null && i < size; i++) {
      int ofByte = (int) (bits >>> (i * Byte.SIZE)) & 0xff;
      if (ofByte != 0) {
        long at = locate(address + i);
        Native.putByte(at, COPIED);
        Native.putByte(at + VALUES, ofByte);
        if (group != (address + i) / BIRTH_BYTES) {
          group = (address + i) / BIRTH_BYTES;
          setBirth(address + i, birth.plus(i - first));
        }
      }
    }
  }

  /** Stores a defined word. */
  public void store(long address, long value, long tag) {
    write(0, address, Long.BYTES, 0);
    write(TAGS, address, Long.BYTES, tag);
    write(VALUES, address, Long.BYTES, value);
  }

  /** Stores what the kernel wrote. */
  public void store(long address, byte[] bytes) {
    define(address, bytes.length);
    forEachPiece(
        address,
        bytes.length,
        (at, size) -> Native.copy(bytes, (int) (at - address), locate(at) + VALUES, size));
  }

  /** Makes a range defined, with no pointers in it. */
  public void define(long address, long size) {
    fill(address, size, DEFINED);
  }

  /** Likewise, but what is forbidden stays so. */
  public void defineAllowed(long address, long size) {
    for (long done = 0; done < size; ) {
      long allowed = lengthWithout(FREED, address + done, size - done);
      define(address + done, allowed);
      done += allowed + 1;
    }
  }

  /** Gives each byte of a range a state other than {@link #COPIED}. */
  public void fill(long address, long size, int state) {
    if (state == DEFINED && size >>> CHUNK_BITS > chunks.size() + 2) {
      // A program can reserve terabytes.
      for (long number : List.copyOf(chunks.keySet())) {
        long start = Math.max(address, number << CHUNK_BITS);
        fill(
            start,
            Math.max(0, Math.min(address + size, (number + 1) << CHUNK_BITS) - start),
            state);
      }
      return;
    }
    for (long at = address; at - address < size; at += restOfChunk(at)) {
      fillPiece(at, (int) Math.min(restOfChunk(at), size - (at - address)), state);
    }
  }

  private void fillPiece(long address, int size, int state) {
    if (size == CHUNK_BYTES) {
      Chunk uniform = new Chunk();
      uniform.uniformState = state;
      replace(address, state == DEFINED ? null : uniform);
    } else if (uniformStateAt(address) != state) {
      long at = locate(address);
      Native.fill(at, size, state);
      if (state == DEFINED) {
        Native.fill(at + TAGS, size, 0);
        Native.fill(at + VALUES, size, 0);
      }
    }
  }

  /** How many bytes from an address on have none of some bits in their states, up to a limit. */
  public long lengthWithout(int stateBits, long address, long limit) {
    for (long done = 0; done < limit; ) {
      int size = (int) Math.min(restOfChunk(address + done), limit - done);
      int uniform = uniformStateAt(address + done);
      if (uniform > 0 && (uniform & stateBits) != 0) {
        return done;
      }
      long states = uniform < 0 ? locate(address + done) : 0;
      for (int i = 0; uniform < 0 && i < size; i += Long.BYTES) {
        long found = Native.getLong(states + i) & stateBits * EACH_BYTE & lowBytes(size - i);
        if (found != 0) {
          return done + i + Long.numberOfTrailingZeros(found) / Byte.SIZE;
        }
      }
      done += size;
    }
    return limit;
  }

  /** Copies as {@code memmove} does, at a time. What was never written is born then. */
  public void copy(long from, long to, long size, long time) {
    transfer(from, to, size, time);
  }

  /**
   * Copies the contents of a block or a mapping, which stay as they are. What is left behind means
   * nothing.
   */
  public void move(long from, long to, long size) {
    transfer(from, to, size, -1);
  }

  private void transfer(long from, long to, long size, long time) {
    boolean backwards = to > from && to - from < size;
    for (long left = from == to ? 0 : size; left > 0; ) {
      long piece =
          backwards
              ? Math.min(
                  left,
                  CHUNK_BYTES
                      + 1L
                      - Math.max(restOfChunk(from + left - 1), restOfChunk(to + left - 1)))
              : Math.min(
                  left, Math.min(restOfChunk(from + size - left), restOfChunk(to + size - left)));
      long offset = backwards ? left - piece : size - left;
      transferPiece(from + offset, to + offset, (int) piece, time);
      left -= piece;
    }
  }

  private void transferPiece(long from, long to, int size, long time) {
    int uniform = uniformStateAt(from);
    if (time < 0 && size == CHUNK_BYTES) {
      pool.evict(from >>> CHUNK_BITS);
      replace(to, chunks.remove(from >>> CHUNK_BITS));
      return;
    } else if (uniform == DEFINED || (uniform > 0 && time < 0)) {
      fillPiece(to, size, uniform);
      return;
    }
    boolean plain = lengthWithout(ANY_STATE, from, size) == size;
    @Nullable Birth[] births = plain ? null : birthsOfCopy(from, to, size, time);
    long source = locate(from);
    long target = locate(to);
    for (int plane = 0; plane <= VALUES; plane += TAGS) {
      Native.copy(source + plane, target + plane, size);
    }
    for (int i = 0; births != null && i < size; i++) {
      int state = Native.getByte(target + i);
      if (state == FRESH && time >= 0) {
        Native.putByte(target + i, COPIED);
        Native.putByte(target + VALUES + i, -1);
      } else if (state >= WATCHED) {
        fillPiece(to + i, 1, DEFINED);
      }
    }
    for (int i = 0; births != null && i < births.length; i++) {
      Birth birth = births[i];
      if (birth != null) {
        setBirth(to + (long) i * BIRTH_BYTES - (to & (BIRTH_BYTES - 1)), birth);
      }
    }
  }

  /** That of the first undefined byte in each group of the destination. */
  private @Nullable Birth[] birthsOfCopy(long from, long to, int size, long time) {
    int skew = (int) to & (BIRTH_BYTES - 1);
    @Nullable Birth[] births = new Birth[Math.ceilDiv(skew + size, BIRTH_BYTES)];
    long source = locate(from);
    for (int i = 0; i < size; i++) {
      int state = Native.getByte(source + i);
      if (births[(skew + i) / BIRTH_BYTES] == null
          && (state == COPIED || (state == FRESH && time >= 0))) {
        births[(skew + i) / BIRTH_BYTES] = birthAt(from + i, 1, time);
      }
    }
    return births;
  }

  /** Of an undefined byte, which is read at a time together with some after it. */
  public Birth birthAt(long address, int size, long time) {
    @Nullable Birth[] births = state(address) == COPIED ? chunkAt(address).births : null;
    Birth known = births == null ? null : births[birthIndex(address)];
    return known != null ? known : new Birth(time, address, size);
  }

  private void setBirth(long address, Birth birth) {
    Chunk chunk = chunkAt(address);
    @Nullable Birth[] births =
        chunk.births != null ? chunk.births : new Birth[CHUNK_BYTES / BIRTH_BYTES];
    chunk.births = births;
    births[birthIndex(address)] = birth;
  }

  /** Lets a value that has been reported count as defined where it was born. */
  public void forgive(Birth birth) {
    for (long at = birth.address(); at < birth.address() + birth.size(); at++) {
      if (state(at) == FRESH) {
        define(at, 1);
      }
    }
  }

  /** The ranges in which the program has stored anything, in order, as pairs of start and end. */
  public long[] usedRanges() {
    return chunks.entrySet().stream()
        .filter(entry -> entry.getValue().address != 0)
        .mapToLong(Map.Entry::getKey)
        .sorted()
        .flatMap(number -> LongStream.of(number << CHUNK_BITS, (number + 1) << CHUNK_BITS))
        .toArray();
  }

  /**
   * Visits the aligned words of a range that are not zero, and whatever is unaligned and has a tag.
   */
  public void forEachWord(long address, long size, WordVisitor visitor) {
    long start = (address + Long.BYTES - 1) & -Long.BYTES;
    forEachPiece(
        start,
        (address + size - start) & -Long.BYTES,
        (at, length) -> {
          long states = uniformStateAt(at) < 0 ? locate(at) : 0;
          for (int i = 0; states != 0 && i < length; i += Long.BYTES) {
            long tag = Native.getLong(states + TAGS + i);
            long value = Native.getLong(states + VALUES + i);
            if (Native.getLong(states + i) == 0 && (tag | value) != 0) {
              visitor.visit(value, tag);
            }
            for (int skew = 1;
                tag != 0 && skew < Long.BYTES && at + i + skew + Long.BYTES <= address + size;
                skew++) {
              if (read(0, at + i + skew, Long.BYTES) == 0) {
                visitor.visit(0, tag(at + i + skew, Long.BYTES));
              }
            }
          }
        });
  }

  /** The state of all of a chunk that has no memory yet, or -1. */
  private int uniformStateAt(long address) {
    if (pool.cached(address) != 0) {
      return -1;
    }
    Chunk chunk = chunks.get(address >>> CHUNK_BITS);
    return chunk == null ? DEFINED : chunk.address == 0 ? chunk.uniformState : -1;
  }

  private Chunk chunkAt(long address) {
    var _ = locate(address);
    return Objects.requireNonNull(chunks.get(address >>> CHUNK_BITS));
  }

  private void replace(long address, @Nullable Chunk chunk) {
    long number = address >>> CHUNK_BITS;
    Chunk former = chunk == null ? chunks.remove(number) : chunks.put(number, chunk);
    if (former != null) {
      pool.evict(number);
      pool.release(former);
    }
  }

  private static void forEachPiece(long address, long size, PieceAction action) {
    for (long at = address; at - address < size; at += restOfChunk(at)) {
      action.apply(at, (int) Math.min(restOfChunk(at), size - (at - address)));
    }
  }

  private static int birthIndex(long address) {
    return ((int) address & (CHUNK_BYTES - 1)) / BIRTH_BYTES;
  }

  private static int restOfChunk(long address) {
    return CHUNK_BYTES - ((int) address & (CHUNK_BYTES - 1));
  }

  static long lowBytes(int count) {
    return count >= Long.BYTES ? -1L : (1L << (count * Byte.SIZE)) - 1;
  }
}
