package dev.copal.program.calls;

import dev.copal.trace.model.Block;
import org.jspecify.annotations.Nullable;

/** The rules that open and end one thread's frames, and take it from one stack to another. */
final class FrameRules {
  /**
   * Beyond this many in a row, a tail call replaces the last, so that a loop of them has a bound.
   */
  static final int MOST_TAIL_CALLS = 64;

  /** Stacks can be neighbours, but none is this nearly full when a thread leaves it. */
  private static final long UNCHECKED_FRAME = 256;

  /** The first block outside the PLT that a transfer reaches. */
  @SuppressWarnings("ArrayRecordComponent") // Only passed along.
  record Arrival(Transfer transfer, BlockRole role, long time, long sp, long[] arguments) {
    long pc() {
      return role.block().pc();
    }

    boolean atCallee() {
      return role.isEntry() || transfer.route() != Transfer.Route.DIRECT;
    }
  }

  private final BlockRoles roles;
  private final ThreadStack strand;
  private final SuspendedStacks parked;
  private final CallTracker.Listener listener;

  FrameRules(
      BlockRoles roles, ThreadStack strand, SuspendedStacks parked, CallTracker.Listener listener) {
    this.roles = roles;
    this.strand = strand;
    this.parked = parked;
    this.listener = listener;
  }

  /** Follows a return instruction, and gives what is left to do where it arrives. */
  @Nullable Transfer returned(Block block, long time, long sp, long rax, long target) {
    CallFrame frame = strand.top;
    if (frame == null || frame.kind == CallFrame.Kind.SIGNAL || frame.callerSp() != sp) {
      return Transfer.of(Transfer.Kind.JUMP, block, time, sp, rax);
    }
    while (frame.kind == CallFrame.Kind.TAIL && frame.parent != null) {
      frame = frame.parent;
    }
    endThrough(frame, time, true, rax);
    if (frame.returnAddress == 0) {
      return null;
    }
    if (frame.returnAddress != target) {
      return Transfer.of(Transfer.Kind.STRAY, frame.site(), time, sp, rax);
    }
    if (frame.parent == null) {
      goBackToCallersStack(frame);
    }
    return null;
  }

  /** The lazy binder is done, and the transfer that it held up goes on. */
  Transfer bound(CallFrame binder, long time) {
    endThrough(binder, time, false, 0);
    return binder.entry.through(Transfer.Route.LINKED, null);
  }

  void arrive(Arrival arrival) {
    Transfer transfer = arrival.transfer();
    if (transfer.route() == Transfer.Route.UNBOUND) {
      open(CallFrame.Kind.BINDER, arrival, transfer, arrival.role().name(), transfer.sp());
    } else if (transfer.kind() == Transfer.Kind.CALL) {
      called(arrival);
    } else if (transfer.kind() == Transfer.Kind.JUMP) {
      jumped(arrival);
    } else if (transfer.kind() == Transfer.Kind.STRAY && arrival.atCallee()) {
      enter(arrival);
    }
  }

  private void called(Arrival arrival) {
    Block site = arrival.transfer().site();
    CallFrame top = strand.top;
    if (site != null && site.endPc() == arrival.pc() && !arrival.atCallee()) {
      return; // It only wants its own address.
    }
    long callerSp = arrival.sp() + Long.BYTES;
    if (site != null
        && top != null
        && !isInside(top, callerSp, site, site.instructionCount() - 1)) {
      UnwindTarget landing = landing(callerSp, 0);
      if (landing != null && (landing.distance() <= 0 || landing.passed() == null)) {
        land(landing, arrival.transfer(), 0);
      } else if (landing == null || !onlyDroppedArguments(top, callerSp)) {
        leaveStack();
      }
    }
    open(CallFrame.Kind.CALL, arrival, arrival.transfer());
  }

  /** libffi calls from just inside its caller's frame, which is too near to be another stack. */
  private static boolean onlyDroppedArguments(CallFrame top, long sp) {
    return sp > top.sp && sp - top.sp <= UNCHECKED_FRAME;
  }

  private void jumped(Arrival arrival) {
    CallFrame top = strand.top;
    long sp = arrival.sp();
    if (top != null && sp <= top.sp && top.sp - sp <= UnwindTarget.SMALL_FRAME) {
      if (arrival.atCallee()) {
        enter(arrival);
      }
    } else if (arrival.atCallee() || roles.looksLikeEntry(arrival.role())) {
      startFunction(arrival);
    } else {
      goOnInFunction(arrival);
    }
  }

  /** A tail call that first dropped frames, or else the start of a coroutine. */
  private void startFunction(Arrival arrival) {
    CallFrame top = strand.top;
    UnwindTarget landing = top == null ? null : UnwindTarget.find(top, arrival.sp(), 0);
    CallFrame passed = landing == null ? null : landing.passed();
    if (passed != null && passed.parent != null && passed.parent.sp == arrival.sp()) {
      endThrough(passed, arrival.transfer().time(), false, 0);
      enter(arrival);
    } else {
      leaveStack();
      long time = arrival.transfer().time();
      open(
          CallFrame.Kind.CALL,
          arrival,
          Transfer.of(Transfer.Kind.JUMP, null, time, arrival.sp(), 0));
    }
  }

  /** A longjmp, an exception, a switch to a waiting coroutine, or a jump within a large frame. */
  private void goOnInFunction(Arrival arrival) {
    CallFrame top = strand.top;
    long sp = arrival.sp();
    UnwindTarget landing = landing(sp, arrival.pc());
    // A stack can be moved to where a finished one is still parked.
    boolean exact = landing != null && landing.passed() != null && landing.distance() <= 0;
    CallFrame moved = exact ? null : parked.moved(sp, arrival.pc(), strand.leftSp);
    if (moved != null) {
      parked.remove(moved);
      leaveStack();
      CallFrame copy = moved.copy(sp - moved.callerSp(), false);
      parked.forgetRootedAt(copy.rootSp);
      strand.top = copy;
      returned(
          arrival.role().block(),
          arrival.transfer().time(),
          sp,
          arrival.transfer().value(),
          arrival.pc());
    } else if (landing != null) {
      land(landing, arrival.transfer(), arrival.pc());
    } else if (top != null && !isInside(top, sp, arrival.role().block(), 0)) {
      leaveStack();
    }
  }

  /** Whether an instruction that runs with this rsp belongs to the innermost frame. */
  private boolean isInside(CallFrame top, long sp, Block block, int instruction) {
    long bytes = top.sp - sp;
    return bytes >= 0
        && (bytes <= UNCHECKED_FRAME || roles.allowsFrameOf(bytes, block, instruction));
  }

  /** The frame of any stack that rsp fits best, unless that is the innermost one of this stack. */
  private @Nullable UnwindTarget landing(long sp, long pc) {
    CallFrame top = strand.top;
    UnwindTarget best = parked.improve(top == null ? null : UnwindTarget.find(top, sp, pc), sp, pc);
    return best != null && top != null && sp <= top.sp && top.sp - sp <= best.distance()
        ? null
        : best;
  }

  @SuppressWarnings("ReferenceEquality") // Frames are compared as places.
  private void land(UnwindTarget landing, Transfer transfer, long pc) {
    if (landing.top() != strand.top) {
      parked.remove(landing.top());
      leaveStack();
      strand.top = landing.top();
    }
    CallFrame passed = landing.passed();
    if (passed != null) {
      boolean returns = pc != 0 && pc == passed.returnAddress;
      endThrough(passed, transfer.time(), returns, transfer.value());
    }
  }

  /** A function that switched stacks to make a call has that call return. */
  private void goBackToCallersStack(CallFrame root) {
    CallFrame left = parked.at(strand.leftSp);
    Block site = root.site();
    if (left != null
        && left.call != null
        && site != null
        && left.call.callee().pc() == roles.of(site).function()) {
      parked.remove(left);
      strand.top = left;
    }
  }

  private void leaveStack() {
    if (strand.top != null) {
      parked.park(strand.top);
      strand.leftSp = strand.top.sp;
      strand.top = null;
    }
  }

  /** A function is entered on this stack with no call instruction. */
  private void enter(Arrival arrival) {
    CallFrame top = strand.top;
    boolean tail = top != null && top.sp == arrival.sp() && top.kind != CallFrame.Kind.SIGNAL;
    if (top != null && tail && top.tailCalls == MOST_TAIL_CALLS) {
      endThrough(top, arrival.transfer().time(), false, 0);
    }
    open(tail ? CallFrame.Kind.TAIL : CallFrame.Kind.CALL, arrival, arrival.transfer());
  }

  private void open(CallFrame.Kind kind, Arrival arrival, Transfer entry) {
    String linked = arrival.transfer().name();
    open(
        kind,
        arrival,
        entry,
        linked != null ? linked : roles.calleeName(entry.site(), arrival.role()),
        arrival.sp());
  }

  private void open(
      CallFrame.Kind kind, Arrival arrival, Transfer entry, @Nullable String name, long sp) {
    if (strand.top == null) {
      parked.forgetRootedAt(sp);
    }
    Callee callee = new Callee(name, arrival.pc());
    Call call = new Call(arrival.time(), strand.thread, callee, arrival.arguments());
    CallFrame frame = new CallFrame(kind, strand.top, entry, sp, call, false);
    strand.top = frame;
    listener.opened(frame, call);
  }

  /** Ends frames from the innermost to {@code last}. Its tail calls share its return. */
  @SuppressWarnings("ReferenceEquality") // Frames are compared as places.
  private void endThrough(CallFrame last, long time, boolean returns, long rax) {
    for (CallFrame frame = strand.top;
        frame != null && frame != last.parent;
        frame = frame.parent) {
      if (frame.call != null && !frame.inherited) {
        frame.call.end(time, returns && frame.sp == last.sp, rax);
      }
    }
    strand.top = last.parent;
  }
}
