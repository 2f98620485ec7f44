package dev.copal.rerun.rebuilt;

import dev.copal.dbt.DirectedThread;
import dev.copal.rerun.Request;
import dev.copal.trace.model.Register;
import java.util.HashSet;
import java.util.Set;

/**
 * Finds the recorded step that a call of a lock function stands for, and holds its thread there.
 */
final class LockMatching {
  /** A call of a lock function, as it was entered. */
  record Entry(String function, long lock, long stackPointer, long returnAddress) {
    static Entry of(DirectedThread thread, String function) {
      long pointer = thread.register(Register.RSP);
      return new Entry(
          function,
          thread.register(Register.RDI),
          pointer,
          Request.structure(thread, pointer, Long.BYTES).getLong());
    }
  }

  private final ThreadOrder order;
  private final LoadedFiles files;
  private final Narration narration;
  private final Remarks remarks;
  private final CallMatching calls;

  /** The address spaces that have had a second thread. In any other, locks order nothing. */
  private final Set<Integer> threaded = new HashSet<>();

  LockMatching(
      ThreadOrder order,
      LoadedFiles files,
      Narration narration,
      Remarks remarks,
      CallMatching calls) {
    this.order = order;
    this.files = files;
    this.narration = narration;
    this.remarks = remarks;
    this.calls = calls;
  }

  void started(DirectedThread child, DirectedThread parent) {
    if (child.identity().pid() == parent.identity().pid()) {
      threaded.add(child.identity().space());
    }
  }

  /** For a thread that is at the first instruction of one of the {@link LockFunctions}. */
  void entered(ReplayedThread thread, String function) {
    Entry entry = Entry.of(thread.guest, function);
    if (LockFunctions.waitsForCondition(function)) {
      thread.acquiring = 0;
      thread.condition = new ConditionWait(entry);
      return;
    } else if (!threaded.contains(thread.guest.identity().space()) || isNested(thread, entry)) {
      order.countExtra(thread);
      return;
    }
    thread.acquiring = 0;
    thread.lockCall = entry;
    String name = files.lockName(thread.guest, entry.lock());
    Step step =
        thread.script.findOrSignal(
            each ->
                each instanceof Step.Lock lock
                    && lock.function().equals(function)
                    && lock.name().equals(name));
    if (step instanceof Step.Lock && thread.condition != null && LockFunctions.relocks(function)) {
      thread.condition.relocks(thread);
    }
    if (step != null) {
      calls.passOver(thread, step);
      thread.state = ReplayedThread.State.AT_STEP;
      return;
    }
    order.countExtra(thread);
    if (thread.script.first(Step.Weight.OPTIONAL) != null) {
      remarks.once(
          "extra lock",
          () ->
              "%s, comes to %s, which the recording lacks there; such calls keep no recorded order"
                  .formatted(narration.who(thread), LockFunctions.describe(function, name)));
    }
  }

  /** musl's lock functions call each other, or jump to each other, more or less often by chance. */
  private boolean isNested(ReplayedThread thread, Entry entry) {
    Entry outer = thread.lockCall;
    if (outer == null || outer.lock() != entry.lock()) {
      return false;
    }
    boolean jumped =
        outer.stackPointer() == entry.stackPointer()
            && outer.returnAddress() == entry.returnAddress();
    return jumped
        ? !outer.function().equals(entry.function())
        : entry.stackPointer() < outer.stackPointer()
            && files.isInLockFunction(thread.guest, entry.returnAddress());
  }
}
