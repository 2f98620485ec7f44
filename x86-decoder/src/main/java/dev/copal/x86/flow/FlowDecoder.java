package dev.copal.x86.flow;

import dev.copal.x86.Lifter;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decodes instructions for data-flow analysis. Thread-safe. */
public final class FlowDecoder {
  /** A machine with narrower vectors simply has no upper bytes to ask about. */
  private static final int WIDEST_VECTOR = 64;

  private final Lifter lifter = new Lifter(WIDEST_VECTOR, true);

  /** The first instruction of some code at {@code pc}, or null if it is invalid or cut short. */
  public synchronized @Nullable DecodedInstruction decode(byte[] code, long pc) {
    Lifted lifted = lifter.lift(code, 0, pc);
    if (lifted == null || lifted.control() instanceof Control.Undecodable) {
      return null;
    } else if (lifted.control() instanceof Control.StateTransfer) {
      // This adds the registers that xrstor may write.
      lifted = lifter.stateTransfer(lifted, List.of());
    } else if (lifted.decoded().getLockPrefix()) {
      lifted = lifter.withoutLock(lifted);
    }
    return new DecodedInstruction(lifted);
  }
}
