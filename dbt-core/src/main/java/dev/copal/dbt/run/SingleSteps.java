package dev.copal.dbt.run;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.linux.Registers;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Flags;
import dev.copal.x86.ir.Lifted;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs a thread that has set the trap flag, and so expects a trap after each instruction. The flag
 * really is set, but traps in translated code are swallowed. Each instruction gets a translation of
 * its own, and once that has left the cache, a {@code nop} raises the one trap that the guest sees.
 */
final class SingleSteps {
  /** The translation of the instruction that is being stepped. */
  private CodeCache.@Nullable Placed step;

  /** Where a block goes on that has just set the flag, and how often jumps there paused anyway. */
  private CodeCache.@Nullable Target barred;

  private int formerPauses;

  static boolean areWanted(Registers registers) {
    return (registers.flags() & Flags.TRAP) != 0;
  }

  /** A thread enters the cache: at a step, or for null at ordinary code. */
  void begin(CodeCache.@Nullable Placed entered) {
    step = entered;
  }

  /** The translation that the thread runs for a target. */
  CodeCache.Placed at(CodeCache.Target target) {
    return Objects.requireNonNull(step != null ? step : target.placed);
  }

  CodeCache.@Nullable Placed holding(CodeCache cache, long address) {
    return step != null && step.contains(address) ? step : cache.holding(address);
  }

  /**
   * Takes note of a trap in translated code. Outside a step, a {@code popf} has set the flag. That
   * ends its block, and the thread must leave the cache before the next.
   */
  void swallow(CodeCache cache, long address) {
    CodeCache.Placed placed = step == null && barred == null ? cache.holding(address) : null;
    if (placed != null) {
      CodeCache.Target next = cache.target(placed.translation().block().endPc());
      barred = next;
      formerPauses = next.pauses;
      cache.setPauses(next, formerPauses + 1);
    }
  }

  void left(CodeCache cache) {
    if (barred != null) {
      cache.setPauses(barred, formerPauses);
      barred = null;
    }
  }

  /** Whether a trap follows what has just run. A move to ss holds it back for one instruction. */
  boolean trapsAfter(Function<Block, List<Lifted>> lifter) {
    if (step == null) {
      return false;
    }
    Instruction instruction = lifter.apply(step.translation().block()).getFirst().decoded();
    return instruction.getMnemonic() != Mnemonic.MOV || instruction.getOp0Register() != Register.SS;
  }
}
