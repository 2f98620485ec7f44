package dev.copal.diagnosis.check;

import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.shadow.HeapBlocks;
import dev.copal.diagnosis.shadow.VariableTable;
import dev.copal.diagnosis.threads.LockOrder;
import dev.copal.diagnosis.threads.Locks;
import dev.copal.diagnosis.threads.Races;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Follows which locks each thread holds, by the calls of the POSIX functions. */
final class LockCalls {
  private static final Pattern LOCK =
      Pattern.compile("pthread_(mutex|spin|rwlock)_(try|timed|clock)?(rd|wr)?lock");
  private static final Pattern UNLOCK = Pattern.compile("pthread_(mutex|spin|rwlock)_unlock");
  private static final Pattern RENEW =
      Pattern.compile("pthread_(mutex|spin|rwlock)_(init|destroy)");
  private static final Pattern WAIT = Pattern.compile("pthread_cond_(timed|clock)?wait");

  private final CheckState state;

  LockCalls(CheckState state) {
    this.state = state;
  }

  @Nullable Runnable hookFor(String function) {
    if (function.matches("f(try|un)?lockfile")) {
      return this::lockStream;
    } else if (!function.startsWith("pthread_")) {
      return null;
    }
    Matcher lock = LOCK.matcher(function);
    if (lock.matches()) {
      boolean mayWaitForEver = lock.group(2) == null;
      boolean shared = "rd".equals(lock.group(3));
      return () -> lock(mayWaitForEver, shared);
    } else if (UNLOCK.matcher(function).matches()) {
      return () -> locks().release(state.thread.id.tid(), state.argument(0), state.shadow.time());
    } else if (RENEW.matcher(function).matches()) {
      return () -> locks().order.forget(state.argument(0), state.shadow.time());
    }
    return WAIT.matcher(function).matches() ? this::waitForCondition : null;
  }

  private Locks locks() {
    return state.thread.space.locks;
  }

  private void lock(boolean mayWaitForEver, boolean shared) {
    int tid = state.thread.id.tid();
    var lock =
        new Locks.Held(
            state.argument(0), identity(state.argumentTag(0)), state.shadow.time(), shared);
    locks().want(tid, mayWaitForEver ? lock : null);
    state.onReturn(
        () -> {
          locks().want(tid, null);
          if ((int) state.register(Register.RAX) == 0) {
            List<LockOrder.Edge> cycle =
                mayWaitForEver
                    ? locks().order.add(tid, locks().heldBy(tid), lock, this::overlap)
                    : List.of();
            locks().take(tid, lock);
            if (!cycle.isEmpty()) {
              state.report(
                  FindingKind.DEADLOCK,
                  Deed.LOCKS_OUT_OF_ORDER,
                  lock.time(),
                  lock.address(),
                  0,
                  () -> new Sighting.OfLockOrder(cycle));
            }
          }
        });
  }

  private void waitForCondition() {
    int tid = state.thread.id.tid();
    Locks.Held mutex = locks().release(tid, state.argument(1), state.shadow.time());
    if (mutex != null) {
      state.onReturn(
          () ->
              locks()
                  .take(
                      tid,
                      new Locks.Held(
                          mutex.address(), mutex.identity(), state.shadow.time(), false)));
    }
  }

  /**
   * The locks of the standard streams order nothing else, but a program that takes one means it to.
   */
  private void lockStream() {
    Races races = state.thread.space.races;
    long stream = state.argument(0);
    if (races != null) {
      races.release(-stream, state.shadow.time());
      state.onReturn(() -> races.acquire(-stream));
    }
  }

  /** What tells a lock from a later one at the same address: its block or its frame. */
  private long identity(long tag) {
    return state.blocks().withTag(tag) != HeapBlocks.NONE
        ? tag
        : switch (state.shadow.variables().withTag(tag)) {
          case VariableTable.Local _, VariableTable.InFrame _ -> VariableTable.frameId(tag);
          case null, default -> 0;
        };
  }

  /** A thread could as well have been slower, unless the other's start had to wait for it. */
  private boolean overlap(LockOrder.Edge one, LockOrder.Edge other) {
    Races races = state.thread.space.races;
    return races != null
        && !races.isBeforeStart(one.tid(), one.taken().time(), other.tid())
        && !races.isBeforeStart(other.tid(), other.taken().time(), one.tid());
  }
}
