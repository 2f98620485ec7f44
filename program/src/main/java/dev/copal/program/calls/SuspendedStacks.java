package dev.copal.program.calls;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The stacks of one address space on which no thread is running, each by its innermost frame. */
final class SuspendedStacks {
  /** Go moves a stack by a multiple of its smallest size. */
  private static final long MOVED_STACK_ALIGNMENT = 2048;

  /** A stack can lie inside another's frame, so the nearest is not always the one. */
  private static final int STACKS_TRIED = 4;

  private final TreeMap<Long, CallFrame> bySp = new TreeMap<>();
  private final Map<Long, CallFrame> byRoot = new HashMap<>();

  Collection<CallFrame> all() {
    return bySp.values();
  }

  void park(CallFrame top) {
    forgetRootedAt(top.rootSp);
    CallFrame overwritten = bySp.put(top.sp, top);
    if (overwritten != null) {
      byRoot.remove(overwritten.rootSp);
    }
    byRoot.put(top.rootSp, top);
  }

  void remove(CallFrame top) {
    forgetRootedAt(top.rootSp);
  }

  /** The memory is being used for a new stack, so the old one can never go on. */
  void forgetRootedAt(long rootSp) {
    CallFrame top = byRoot.isEmpty() ? null : byRoot.remove(rootSp);
    if (top != null) {
      bySp.remove(top.sp);
    }
  }

  @Nullable CallFrame at(long sp) {
    return bySp.get(sp);
  }

  /** The nearer of a landing and the best one on a parked stack. */
  @Nullable UnwindTarget improve(@Nullable UnwindTarget best, long sp, long pc) {
    Map.Entry<Long, CallFrame> above = bySp.ceilingEntry(sp);
    if (above != null && above.getKey() - sp <= UnwindTarget.SMALL_FRAME) {
      best =
          UnwindTarget.nearer(best, new UnwindTarget(above.getValue(), null, above.getKey() - sp));
    }
    Map.Entry<Long, CallFrame> below = bySp.lowerEntry(sp);
    for (int tried = 0; below != null && tried < STACKS_TRIED; tried++) {
      best = UnwindTarget.nearer(best, UnwindTarget.find(below.getValue(), sp, pc));
      below = bySp.lowerEntry(below.getKey());
    }
    return best;
  }

  /** The stack that was copied elsewhere and now goes on at a pc, if it can only be one. */
  @Nullable CallFrame moved(long sp, long pc, long likeliestSp) {
    CallFrame likeliest = bySp.get(likeliestSp);
    if (likeliest != null && couldGoOn(likeliest, sp, pc)) {
      return likeliest;
    }
    var found = all().stream().filter(top -> couldGoOn(top, sp, pc)).limit(2).toList();
    return found.size() == 1 ? found.getFirst() : null;
  }

  private static boolean couldGoOn(CallFrame top, long sp, long pc) {
    return top.returnAddress == pc && (sp - top.callerSp()) % MOVED_STACK_ALIGNMENT == 0;
  }
}
