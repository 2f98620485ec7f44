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
 * Runs a thread that has set the trap flag, and so expects a single-step trap after each
 * instruction. The flag really is set, but traps in translated code are swallowed. Each instruction
 * gets a translation of its own. Once that has left the cache, a {@code nop} raises the one trap
 * that the guest sees.
 */
public final class SingleSteps {
  /** The translation of the instruction that is being single-stepped. */
  private CodeCache.@Nullable PlacedBlock current;

  /**
   * The successor of a block that has just set the flag. Jumps to it are made to leave the cache,
   * and {@code formerPauses} is its count of pauses before that.
   */
  private CodeCache.@Nullable Target pausedSuccessor;

  private int formerPauses;

  public static boolean areWanted(Registers registers) {
    return (registers.flags() & Flags.TRAP) != 0;
  }

  /**
   * Notes that a thread enters the cache, to single-step this translation or, for null, to run
   * ordinary code.
   */
  void begin(CodeCache.@Nullable PlacedBlock entered) {
    current = entered;
  }

  /** The translation that the thread runs for a target. */
  CodeCache.PlacedBlock at(CodeCache.Target target) {
    return Objects.requireNonNull(current != null ? current : target.placed);
  }

  CodeCache.@Nullable PlacedBlock holding(CodeCache cache, long address) {
    return current != null && current.contains(address) ? current : cache.holding(address);
  }

  /**
   * Takes note of a trap in translated code. If no instruction is being single-stepped, a {@code
   * popf} has just set the flag. That ends its block, and the thread must leave the cache before
   * the next one.
   */
  void swallow(CodeCache cache, long address) {
    CodeCache.PlacedBlock placed =
        current == null && pausedSuccessor == null ? cache.holding(address) : null;
    if (placed != null) {
      CodeCache.Target next = cache.target(placed.translation().block().endPc());
      pausedSuccessor = next;
      formerPauses = next.pauses;
      cache.setPauses(next, formerPauses + 1);
    }
  }

  void left(CodeCache cache) {
    if (pausedSuccessor != null) {
      cache.setPauses(pausedSuccessor, formerPauses);
      pausedSuccessor = null;
    }
  }

  /** Whether a trap follows what has just run. A move to ss holds it back for one instruction. */
  boolean trapsAfter(Function<Block, List<Lifted>> lifter) {
    if (current == null) {
      return false;
    }
    Instruction instruction = lifter.apply(current.translation().block()).getFirst().decoded();
    return instruction.getMnemonic() != Mnemonic.MOV || instruction.getOp0Register() != Register.SS;
  }
}
