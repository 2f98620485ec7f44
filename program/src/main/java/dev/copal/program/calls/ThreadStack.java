package dev.copal.program.calls;

import dev.copal.trace.model.GuestThread;
import org.jspecify.annotations.Nullable;

/** Where one thread is, as far as frames go. */
final class ThreadStack {
  final GuestThread thread;

  /** Null in code that nothing called, such as the start of a thread. */
  @Nullable CallFrame top;

  @Nullable Transfer transfer;

  /** As of its latest move. */
  long sp;

  /** Finds the stack that it last left among the parked ones. */
  long leftSp;

  ThreadStack(GuestThread thread) {
    this.thread = thread;
  }

  ThreadStack copy() {
    ThreadStack copy = new ThreadStack(thread);
    copy.top = top;
    copy.transfer = transfer;
    copy.sp = sp;
    copy.leftSp = leftSp;
    return copy;
  }
}
