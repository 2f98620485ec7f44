package dev.copal.program.calls;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Follows every thread through its {@link ControlFlow}. {@link FrameRules} holds the rules for
 * frames.
 */
final class CallTracker {
  /** Hears what a tracker finds. */
  interface Listener {
    void opened(CallFrame frame, Call call);

    /** The thread is as the strand says from this time on. */
    default void moved(ThreadStack strand, long time) {}
  }

  private final BlockRoles roles;
  private final Map<Long, List<Timed>> kernelChanges;
  private final Listener listener;
  private final Map<Integer, ThreadStack> strands = new TreeMap<>();
  private final Map<Integer, SuspendedStacks> parked = new TreeMap<>();
  private ThreadStack strand = new ThreadStack(new GuestThread(0, 0, 0));
  private FrameRules steering;

  CallTracker(
      BlockRoles roles,
      Map<Long, List<Timed>> kernelChanges,
      StackSnapshot start,
      Listener listener) {
    this.roles = roles;
    this.kernelChanges = kernelChanges;
    this.listener = listener;
    start.strands().forEach(saved -> strands.put(saved.thread.tid(), saved.copy()));
    start.parked().forEach((space, tops) -> tops.forEach(parkedIn(space)::park));
    steering = new FrameRules(roles, strand, new SuspendedStacks(), listener);
  }

  static boolean matters(Change change) {
    return switch (change) {
      case Change.ThreadStart _, Change.ThreadExit _, Change.ProcessExit _, Change.Exec _ -> true;
      case Change.Signal signal -> signal.handler() != 0;
      default -> false;
    };
  }

  StackSnapshot boundary() {
    Map<Integer, List<CallFrame>> tops = new TreeMap<>();
    parked.forEach((space, stacks) -> tops.put(space, List.copyOf(stacks.all())));
    tops.values().removeIf(List::isEmpty);
    return new StackSnapshot(strands.values().stream().map(ThreadStack::copy).toList(), tops);
  }

  void switchTo(GuestThread thread) {
    ThreadStack known = strands.get(thread.tid());
    strand = known != null && known.thread.equals(thread) ? known : new ThreadStack(thread);
    strands.put(thread.tid(), strand);
    steering = new FrameRules(roles, strand, parkedIn(thread.space()), listener);
  }

  /** Control leaves a block. The registers are those after its last instruction. */
  void depart(BlockRole from, long time, long sp, long rax, long target) {
    strand.sp = sp;
    if (from.isStub() && strand.transfer != null) {
      return;
    }
    Block block = from.block();
    CallFrame top = strand.top;
    boolean atTop = top != null && top.sp == sp;
    strand.transfer =
        switch (block.exit()) {
          case CALL, INDIRECT_CALL -> leaving(Transfer.Kind.CALL, from, time, sp, 0);
          case RETURN -> steering.returned(block, time, sp, rax, target);
          case JUMP, BRANCH -> leaving(Transfer.Kind.JUMP, from, time, sp, rax);
          case INDIRECT_JUMP ->
              top != null && atTop && top.kind == CallFrame.Kind.BINDER
                  ? steering.bound(top, time)
                  : leaving(Transfer.Kind.JUMP, from, time, sp, rax);
          case SYSCALL ->
              top != null && atTop && top.kind == CallFrame.Kind.SIGNAL
                  ? Transfer.of(Transfer.Kind.SIGRETURN, null, time, sp, 0)
                  : null;
          case NEXT, REPEAT -> null;
        };
    listener.moved(strand, time + 1);
  }

  /** A block is about to run. */
  void arrive(BlockRole to, long time, long sp, long[] arguments) {
    if (strand.transfer == null) {
      return;
    }
    Transfer transfer = afterHandlers(strand.transfer, to, time, sp);
    strand.transfer = null;
    if (transfer != null && leavesFunction(transfer, to)) {
      if (to.isStub()) {
        boolean unbound = to.kind() == BlockRole.Kind.BINDER_STUB;
        var route = unbound ? Transfer.Route.UNBOUND : Transfer.Route.LINKED;
        strand.transfer = transfer.through(route, to.linkName());
      } else {
        steering.arrive(new FrameRules.Arrival(transfer, to, time, sp, arguments));
      }
    }
    listener.moved(strand, time);
  }

  /** {@code sp} counts only for the steps that set every register. */
  void kernelStep(long time, long sp) {
    CallFrame top = strand.top;
    if (top != null
        && strand.transfer != null
        && strand.transfer.kind() == Transfer.Kind.SIGRETURN) {
      strand.transfer = top.entry;
      strand.top = top.parent;
      strand.sp = sp;
    }
    for (Timed timed : kernelChanges.getOrDefault(time, List.of())) {
      switch (timed.change()) {
        case Change.ThreadStart(GuestThread parent) -> start(parent, sp);
        case Change.Signal _ -> interrupt(timed, sp);
        case Change.ThreadExit _ -> strands.remove(strand.thread.tid());
        case Change.Exec _ -> {
          endProcess();
          switchTo(strand.thread);
          strand.sp = sp;
        }
        default -> endProcess();
      }
    }
    listener.moved(strand, time + 1);
  }

  private static Transfer leaving(
      Transfer.Kind kind, BlockRole from, long time, long sp, long rax) {
    var route = from.linkName() == null ? Transfer.Route.DIRECT : Transfer.Route.LINKED;
    return new Transfer(kind, from.block(), time, sp, rax, route, from.linkName(), null);
  }

  /** What was on its way before any handlers ran, or a jump if they changed where to go on. */
  private static @Nullable Transfer afterHandlers(
      @Nullable Transfer transfer, BlockRole to, long time, long sp) {
    while (transfer != null && transfer.kind() == Transfer.Kind.RESUME) {
      if (to.block().pc() != transfer.value()) {
        return sp == transfer.sp() ? null : Transfer.of(Transfer.Kind.JUMP, null, time - 1, sp, 0);
      }
      transfer = transfer.suspended();
    }
    return transfer;
  }

  /** False for a plain jump inside a function. {@link ControlFlow} reports few of those. */
  private boolean leavesFunction(Transfer transfer, BlockRole to) {
    return transfer.kind() != Transfer.Kind.JUMP
        || transfer.route() != Transfer.Route.DIRECT
        || transfer.site() == null
        || roles.of(transfer.site()).leadsAway(to);
  }

  private void start(GuestThread parentThread, long sp) {
    ThreadStack parent = strands.get(parentThread.tid());
    if (parent != null && parent.top != null && parent.sp == sp) {
      strand.top = parent.top.copy(0, true);
    }
    strand.sp = sp;
    if (parentThread.space() != strand.thread.space()) {
      for (CallFrame top : parkedIn(parentThread.space()).all()) {
        parkedIn(strand.thread.space()).park(top.copy(0, true));
      }
    }
  }

  private void interrupt(Timed signal, long sp) {
    Transfer waiting = strand.transfer;
    if (waiting != null
        && waiting.kind() == Transfer.Kind.RESUME
        && waiting.value() == signal.pc()) {
      waiting = waiting.suspended();
    }
    Transfer back =
        new Transfer(
            Transfer.Kind.RESUME,
            null,
            signal.time(),
            strand.sp,
            signal.pc(),
            Transfer.Route.DIRECT,
            null,
            waiting);
    strand.top =
        new CallFrame(CallFrame.Kind.SIGNAL, strand.top, back, sp + Long.BYTES, null, false);
    strand.transfer = Transfer.of(Transfer.Kind.CALL, null, signal.time(), sp, 0);
    strand.sp = sp;
  }

  /** Its frames never end: nothing passed them. */
  private void endProcess() {
    strands.values().removeIf(other -> other.thread.pid() == strand.thread.pid());
    parked
        .keySet()
        .retainAll(strands.values().stream().map(other -> other.thread.space()).toList());
  }

  private SuspendedStacks parkedIn(int space) {
    return parked.computeIfAbsent(space, _ -> new SuspendedStacks());
  }
}
