package dev.copal.program.calls;

import org.jspecify.annotations.Nullable;

/**
 * A frame in which a jump may have come down.
 *
 * @param top the innermost frame of its stack
 * @param passed the outermost frame that the jump ends, or null if it ends none
 * @param distance how far rsp is from where that frame left it, or {@link #RETURN}
 */
record UnwindTarget(CallFrame top, @Nullable CallFrame passed, long distance) {
  /** Better than any distance: rsp and the pc are just what a return would give. */
  static final long RETURN = -1;

  /** Within this of a frame, rsp is taken to be on the same stack. */
  static final long SMALL_FRAME = 1024;

  /** The best landing among the frames around {@code top}. */
  static @Nullable UnwindTarget find(CallFrame top, long sp, long pc) {
    if (!top.inHandler && sp > top.rootSp + Long.BYTES) {
      return null;
    }
    UnwindTarget best = null;
    for (CallFrame frame = top; frame != null; frame = frame.parent) {
      long low = frame.callerSp();
      if (low > sp && !frame.inHandler) {
        break;
      }
      if (low <= sp && sp <= (frame.parent == null ? low : frame.parent.sp)) {
        long distance = sp == low && pc == frame.returnAddress ? RETURN : sp - low;
        best = nearer(best, new UnwindTarget(top, frame, distance));
      }
    }
    return best;
  }

  static @Nullable UnwindTarget nearer(
      @Nullable UnwindTarget first, @Nullable UnwindTarget second) {
    return first == null || (second != null && second.distance < first.distance) ? second : first;
  }
}
