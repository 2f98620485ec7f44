package dev.copal.index.lookup;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.x86.Disassembler;
import dev.copal.x86.InstructionFacts;
import org.jspecify.annotations.Nullable;

/**
 * What took one tick: an instruction of a block, or else a step of the kernel.
 *
 * @param instruction its place in the block
 */
public record Tick(long time, GuestThread thread, long pc, @Nullable Block block, int instruction) {
  public boolean byKernel() {
    return block == null;
  }

  public InstructionFacts facts() {
    return block == null ? InstructionFacts.NONE : InstructionFacts.of(block.codeOf(instruction));
  }

  /** The instruction in Intel's syntax; empty for a step of the kernel. */
  public String text() {
    return block == null ? "" : Disassembler.text(block.codeOf(instruction), pc);
  }
}
