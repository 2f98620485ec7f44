package dev.copal.dbt.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.dbt.guest.SharedLog;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Trampoline;
import java.lang.invoke.VarHandle;
import java.util.BitSet;

/**
 * Finds the Nth call of a function among threads that run at once, without a stop for each call.
 * The calls that may still pass are shared out among the counters that {@link Trampoline}s
 * decrement. When one runs out, its thread stops, and all that is left is shared out again. That
 * takes a few stops for each thread and doubling of N.
 */
final class CallCounter {
  private static final VarHandle WORDS = JAVA_LONG.varHandle();

  private final SharedLog shared;
  private final long passing;
  private final BitSet inUse = new BitSet();
  private long undealt;

  CallCounter(SharedLog shared, long number) {
    this.shared = shared;
    passing = number - 1;
    undealt = passing;
  }

  /** Starts afresh, while no thread runs. A window has used the counters' memory for its log. */
  void reset() {
    shared.write(
        Trampoline.CONTENDED,
        new byte[(int) (Trampoline.counter(Trampoline.COUNTERS) - Trampoline.CONTENDED)]);
    inUse.clear();
    undealt = passing;
  }

  /** Makes the trampolines count atomically, or not. Set it before a second thread runs. */
  void setContended(boolean contended) {
    shared.set(Trampoline.CONTENDED, contended ? 1 : 0);
  }

  /** Counts a call whose counter had run out, unless it is the Nth. */
  boolean letsPass(long sp) {
    collect();
    if (undealt == 0) {
      return false;
    }
    undealt--;
    int own = Trampoline.counterFor(sp);
    inUse.set(own);
    long share = undealt / inUse.cardinality();
    long rest = undealt % inUse.cardinality();
    inUse.stream().forEach(number -> exchange(number, number == own ? share + rest : share));
    undealt = 0;
    return true;
  }

  /** Takes back one call that was counted, because its thread will pass the counter again. */
  void refund() {
    undealt++;
  }

  long calls() {
    collect();
    return passing - undealt;
  }

  /** A counter below zero has stopped those calls, which are counted when they report. */
  private void collect() {
    inUse.stream().forEach(number -> undealt += Math.max(0, exchange(number, 0)));
  }

  private long exchange(int number, long value) {
    return (long)
        WORDS.getAndSet(shared.shared.memory(), Trampoline.counter(number) - Layout.DATA, value);
  }
}
