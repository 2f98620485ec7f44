package dev.copal.dbt.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.dbt.guest.SharedLog;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Trampoline;
import java.lang.invoke.VarHandle;
import java.util.BitSet;

/**
 * Finds the Nth call among threads that run at once. The calls that may still pass are dealt out to
 * the counters that {@link Trampoline}s decrement, and dealt again when one runs out. That takes a
 * few stops for each thread and doubling of N.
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

  /** Must be said before a second thread runs. */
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

  /** A call that was counted will be counted again. */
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
