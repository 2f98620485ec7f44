package dev.copal.program.calls;

import dev.copal.trace.model.Block;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A call's place on a stack, linked to the frames around it. Immutable, so states share frames. */
public final class CallFrame {
  enum Kind {
    CALL,
    /** Entered by a jump, so it shares its parent's return address. */
    TAIL,
    /** The lazy binder, which holds up the transfer that it was entered by. */
    BINDER,
    /** What the kernel pushes for a handler. It is no call. */
    SIGNAL
  }

  final Kind kind;
  final @Nullable CallFrame parent;

  /** How it was entered; for a signal, the way back. */
  final Transfer entry;

  /** Where its return address is; for a signal, rsp once the handler has returned. */
  final long sp;

  /** 0 if no call instruction pushed it. */
  final long returnAddress;

  final @Nullable Call call;

  /** A child process's copy of its parent's frame: the call does not end with it. */
  final boolean inherited;

  final long rootSp;

  /** Whether a signal frame is at or around it. Otherwise outer frames have higher addresses. */
  final boolean inHandler;

  /** How many tail calls in a row end with it. */
  final int tailCalls;

  private final int depth;

  CallFrame(
      Kind kind,
      @Nullable CallFrame parent,
      Transfer entry,
      long sp,
      @Nullable Call call,
      boolean inherited) {
    this.kind = kind;
    this.parent = parent;
    this.entry = entry;
    this.sp = sp;
    this.call = call;
    this.inherited = inherited;
    rootSp = parent == null ? sp : parent.rootSp;
    inHandler = kind == Kind.SIGNAL || (parent != null && parent.inHandler);
    depth = (parent == null ? -1 : parent.depth) + (kind == Kind.SIGNAL ? 0 : 1);
    Block site = entry.site();
    if (kind == Kind.TAIL && parent != null) {
      tailCalls = parent.tailCalls + 1;
      returnAddress = parent.returnAddress;
    } else {
      tailCalls = 0;
      returnAddress = entry.kind() == Transfer.Kind.CALL && site != null ? site.endPc() : 0;
    }
  }

  /** Null for the frame that the kernel pushes for a handler, or one from before the trace. */
  public @Nullable Call call() {
    return call;
  }

  public @Nullable CallFrame parent() {
    return parent;
  }

  /** The block whose last instruction made the call; null for a handler or a coroutine's start. */
  public @Nullable Block site() {
    return entry.site();
  }

  /** How many calls are open around it on its stack. */
  public int depth() {
    return depth;
  }

  /** The time of the call around it, or {@link Call#NO_PARENT} if the trace has none. */
  public long parentTime() {
    for (CallFrame outer = parent; outer != null; outer = outer.parent) {
      if (outer.kind != Kind.SIGNAL) {
        return outer.call == null ? Call.NO_PARENT : outer.call.time();
      }
    }
    return Call.NO_PARENT;
  }

  public boolean isHandler() {
    return parent != null && parent.kind == Kind.SIGNAL && entry.site() == null;
  }

  /** The parent's stack pointer while it waits. */
  public long callerSp() {
    return kind == Kind.SIGNAL ? entry.sp() : sp + Long.BYTES;
  }

  /** This frame and those around it, on a stack that has moved or in a child process. */
  CallFrame copy(long distance, boolean forChild) {
    Deque<CallFrame> outermostFirst = new ArrayDeque<>();
    for (CallFrame frame = parent; frame != null; frame = frame.parent) {
      outermostFirst.push(frame);
    }
    CallFrame copied = null;
    for (CallFrame frame : outermostFirst) {
      copied = frame.copyUnder(copied, distance, forChild);
    }
    return copyUnder(copied, distance, forChild);
  }

  private CallFrame copyUnder(@Nullable CallFrame outer, long distance, boolean forChild) {
    return new CallFrame(kind, outer, entry, sp + distance, call, inherited || forChild);
  }
}
