package dev.copal.program.calls;

import dev.copal.index.Recording;
import dev.copal.trace.model.GuestThread;
import org.jspecify.annotations.Nullable;

/** One execution of an inlined function. */
public final class InlinedCall {
  /** With a time, this tells one call from all others. */
  record Key(long time, InlinedSite site) {}

  final Key key;
  final GuestThread thread;

  /** The real call that it runs in, if the trace has that. */
  final @Nullable Call around;

  /** When control last left it, or {@link Recording#NEVER} while it is inside. */
  long left = Recording.NEVER;

  InlinedCall(Key key, GuestThread thread, @Nullable Call around) {
    this.key = key;
    this.thread = thread;
    this.around = around;
  }

  /** Its first instruction. */
  public long time() {
    return key.time();
  }

  /** Its last instruction, or the one that unwound it; {@link Recording#NEVER} if it never ends. */
  public long endTime() {
    return left != Recording.NEVER || around == null ? left : around.endTime();
  }

  public GuestThread thread() {
    return thread;
  }

  public InlinedSite site() {
    return key.site();
  }
}
