package dev.copal.diagnosis.threads;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Effects;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the accesses in one address space that conflict and that nothing orders. A word that a
 * locked instruction, a futex or an atomic access has touched is a synchronisation word from then
 * on: a write to it releases, and a read acquires. That covers every kind of lock without knowing
 * any. Each other word keeps a few of its latest accesses:
 *
 * <pre>
 * | time:43 | thread:10 | source:2 | write:1 | bytes:8 |
 * </pre>
 */
public final class Races {
  /** The earlier of two accesses that race. */
  public record Earlier(long time, boolean write) {}

  /** Hears of each race, at its later access. */
  public interface Listener {
    void raced(long address, long size, boolean write, long time, Earlier other);
  }

  /**
   * Who made an access: the runtime, for itself or on a range that it was given; a move; or what is
   * never atomic.
   */
  private static final int RUNTIME = 0;

  private static final int RUNTIME_RANGE = 1;
  private static final int MOVE = 2;
  private static final int NOT_ATOMIC = 3;

  private static final int BYTES = 0xff;
  private static final int WRITE = 1 << 8;
  private static final int SOURCE_AT = 9;
  private static final int THREAD_AT = 11;
  private static final int TIME_AT = THREAD_AT + Clocks.THREAD_BITS;

  /** A word's first cell has the bytes that synchronise, and this if they order nothing. */
  private static final int IGNORED = 1 << 8;

  private static final int CELLS = 4;
  private static final int PAGE_BITS = 12;
  private static final int PAGE_WORDS = (1 << PAGE_BITS) / Long.BYTES;
  private static final int CACHED_PAGES = 256;

  private final Atomics atomics;
  private final int space;
  private final Listener listener;
  private final Clocks clocks = new Clocks();
  private final Map<Long, long[]> pages = new HashMap<>();
  private final long[] cachedNumbers = new long[CACHED_PAGES];
  private final long[][] cachedPages = new long[CACHED_PAGES][];

  /** Of the access in hand, if an instruction makes it. */
  private @Nullable Block block;

  private int instruction;

  public Races(Atomics atomics, int space, Listener listener) {
    this.atomics = atomics;
    this.space = space;
    this.listener = listener;
    Arrays.fill(cachedNumbers, -1);
  }

  /** {@code parentTid} is 0 if it is not known. */
  public void start(int tid, int parentTid, long time) {
    clocks.start(tid, parentTid, time);
  }

  public void switchTo(int tid) {
    clocks.switchTo(tid);
  }

  /** Under a negative key, which is no address. */
  public void release(long key, long time) {
    clocks.release(key, time);
  }

  public void acquire(long key) {
    clocks.acquire(key);
  }

  public void joinAll(long time) {
    clocks.joinAll(time);
  }

  public boolean isBeforeStart(int tid, long time, int laterTid) {
    return clocks.isBeforeStart(tid, time, laterTid);
  }

  public void accesses(Effects rows, Timeline timeline, long startTime) {
    for (int row = 0; row < rows.count(); row++) {
      block = timeline.block(rows.blockNumber(row));
      instruction = rows.instruction(row);
      long address = rows.address(row);
      int size = rows.size(row);
      long time = startTime + rows.tick(row);
      boolean word = size <= Long.BYTES && (address & (size - 1)) == 0;
      switch (atomics.formOf(block, instruction)) {
        case STACK, ARC_CLONE -> {}
        case ARC_DROP -> {
          if (rows.isWrite(row)) {
            synchronise(address, size, time, true);
            if (rows.value(row) == 0) {
              synchronise(address, size, time, false);
            }
          }
        }
        case LOCKED -> synchronise(address, size, time, rows.isWrite(row));
        case RUNTIME -> access(address, size, rows.isWrite(row), time, RUNTIME);
        case CONTAINER -> access(address, size, rows.isWrite(row), time, NOT_ATOMIC);
        case MOVE -> access(address, size, rows.isWrite(row), time, word ? MOVE : NOT_ATOMIC);
      }
    }
  }

  /** A range that a function with a contract reads or writes. */
  public void range(long address, long size, boolean write, long time, boolean forRuntime) {
    block = null;
    access(address, size, write, time, forRuntime ? RUNTIME_RANGE : NOT_ATOMIC);
  }

  /** The running thread releases or acquires a synchronisation word. */
  public void synchronise(long address, int size, long time, boolean write) {
    long word = address & -Long.BYTES;
    long[] page = pageOf(word);
    int first = firstCell(word);
    int bytes = bytesOf(address, size);
    if ((page[first] & bytes) != bytes) {
      page[first] |= bytes | (atomics.isRuntimeData(space, address, time) ? IGNORED : 0);
      for (int cell = first + 1; cell < first + CELLS; cell++) {
        if ((page[cell] & bytes) != 0 && (page[cell] & WRITE) != 0) {
          clocks.releaseFor(threadOf(page[cell]), word, timeOf(page[cell]));
        }
        page[cell] = (page[cell] & BYTES & ~bytes) == 0 ? 0 : page[cell] & ~bytes;
      }
    }
    if ((page[first] & IGNORED) == 0 && write) {
      clocks.release(word, time);
    } else if ((page[first] & IGNORED) == 0) {
      clocks.acquire(word);
    }
  }

  public void forget(long address, long size) {
    long end = address + size;
    List<Long> numbers =
        size >>> PAGE_BITS > pages.size()
            ? List.copyOf(pages.keySet())
            : LongStream.rangeClosed(address >>> PAGE_BITS, end >>> PAGE_BITS).boxed().toList();
    for (long number : numbers) {
      long[] page = pages.get(number);
      long from = Math.max(address & -Long.BYTES, number << PAGE_BITS);
      long to = Math.min(end, (number + 1) << PAGE_BITS);
      for (long word = from; page != null && word < to; word += Long.BYTES) {
        if (page[firstCell(word)] != 0) {
          clocks.forget(word);
        }
        Arrays.fill(page, firstCell(word), firstCell(word) + CELLS, 0);
      }
      if (page != null && to - from == 1 << PAGE_BITS) {
        pages.remove(number);
        cachedNumbers[(int) number & (CACHED_PAGES - 1)] = -1;
      }
    }
  }

  private void access(long address, long size, boolean write, long time, int source) {
    long made =
        time << TIME_AT
            | (long) clocks.current() << THREAD_AT
            | (long) source << SOURCE_AT
            | (write ? WRITE : 0);
    boolean reported = false;
    for (long at = address; at < address + size; at = (at & -Long.BYTES) + Long.BYTES) {
      int bytes = bytesOf(at, address + size - at);
      long[] page = pageOf(at);
      int first = firstCell(at);
      if ((page[first] & bytes) != 0) {
        if (size <= Long.BYTES) {
          synchronise(at, (int) size, time, write);
        }
        continue;
      }
      long conflict = note(page, first, made | bytes);
      if (conflict != 0 && !reported && isRace(made, conflict, at, size)) {
        reported = true;
        listener.raced(
            at, size, write, time, new Earlier(timeOf(conflict), (conflict & WRITE) != 0));
      }
    }
  }

  /**
   * Keeps an access in place of one that it makes redundant, or else of the oldest. Returns one
   * that conflicts, or 0.
   */
  private long note(long[] page, int first, long made) {
    long conflict = 0;
    int replaced = first + 1;
    for (int cell = first + 1; cell < first + CELLS; cell++) {
      long old = page[cell];
      boolean ordered = old == 0 || clocks.isBefore(threadOf(old), timeOf(old));
      if (!ordered && (old & made & BYTES) != 0 && ((old | made) & WRITE) != 0) {
        conflict = Math.max(conflict, old);
      }
      if (old != 0 && ordered && (old & ~made & (BYTES | WRITE)) == 0) {
        page[cell] = 0;
        old = 0;
      }
      if (Long.compareUnsigned(worth(old), worth(page[replaced])) < 0) {
        replaced = cell;
      }
    }
    if (page[replaced] != 0) {
      mergeIntoAnother(page, first, replaced);
    }
    page[replaced] = made;
    return conflict;
  }

  /**
   * A cell that must go can leave its bytes to a like one. The earlier time then stands for both,
   * which can only hide a race.
   */
  private static void mergeIntoAnother(long[] page, int first, int leaving) {
    long kind = ((1L << TIME_AT) - 1) & ~BYTES;
    for (int cell = first + 1; cell < first + CELLS; cell++) {
      if (cell != leaving && (page[cell] & kind) == (page[leaving] & kind)) {
        page[cell] = Math.min(page[cell], page[leaving]) | ((page[cell] | page[leaving]) & BYTES);
        return;
      }
    }
  }

  /** A conflict may turn out to be how the threads synchronise. */
  private boolean isRace(long made, long other, long address, long size) {
    int mine = sourceOf(made);
    int theirs = sourceOf(other);
    if ((mine <= RUNTIME_RANGE && theirs <= RUNTIME_RANGE)
        || atomics.isRuntimeData(space, address, timeOf(made))) {
      return false;
    }
    Atomics.Meaning later =
        mine != MOVE || block == null
            ? Atomics.Meaning.PLAIN
            : atomics.meaningOf(block, instruction, timeOf(made), address);
    Atomics.Meaning earlier =
        theirs != MOVE || later == Atomics.Meaning.ATOMIC
            ? Atomics.Meaning.PLAIN
            : atomics.meaningAt(timeOf(other), address);
    boolean signals =
        (later == Atomics.Meaning.FLAG || earlier == Atomics.Meaning.FLAG)
            && (made & other & WRITE) == 0;
    if (later != Atomics.Meaning.ATOMIC && earlier != Atomics.Meaning.ATOMIC && !signals) {
      return true;
    }
    if ((other & WRITE) != 0) {
      clocks.learn(threadOf(other), timeOf(other));
    }
    if (size <= Long.BYTES && !signals) {
      synchronise(address, (int) size, timeOf(made), (made & WRITE) != 0);
    }
    return false;
  }

  private long[] pageOf(long address) {
    long number = address >>> PAGE_BITS;
    int line = (int) number & (CACHED_PAGES - 1);
    if (cachedNumbers[line] != number) {
      cachedNumbers[line] = number;
      cachedPages[line] = pages.computeIfAbsent(number, _ -> new long[CELLS * PAGE_WORDS]);
    }
    return cachedPages[line];
  }

  private static int firstCell(long address) {
    return ((int) (address >>> 3) & (PAGE_WORDS - 1)) * CELLS;
  }

  /** Of the word that holds an address. */
  private static int bytesOf(long address, long size) {
    return ((1 << Math.min(size, Long.BYTES)) - 1) << (address & (Long.BYTES - 1)) & BYTES;
  }

  /** A write is worth more than any read, and a later access more than an earlier one. */
  private static long worth(long cell) {
    return (cell & WRITE) << (Long.SIZE - Integer.numberOfTrailingZeros(WRITE) - 1) | cell >>> 1;
  }

  private static int sourceOf(long cell) {
    return (int) (cell >>> SOURCE_AT) & NOT_ATOMIC;
  }

  private static int threadOf(long cell) {
    return (int) (cell >>> THREAD_AT) & ((1 << Clocks.THREAD_BITS) - 1);
  }

  private static long timeOf(long cell) {
    return cell >>> TIME_AT;
  }
}
