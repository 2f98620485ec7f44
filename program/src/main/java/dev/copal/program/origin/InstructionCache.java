package dev.copal.program.origin;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Register;
import dev.copal.trace.store.Trace;
import dev.copal.x86.flow.DecodedInstruction;
import dev.copal.x86.flow.FlowDecoder;
import dev.copal.x86.ir.Reg;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The decoded instructions of a trace's blocks, and which registers each may write. Thread-safe.
 */
final class InstructionCache {
  private static final int X87_BIT = Register.K0 + 8 - 1;
  private static final int VECTOR_BIT = X87_BIT + 1;

  private final FlowDecoder decoder = new FlowDecoder();
  private final Map<Long, DecodedInstruction> instructions = new ConcurrentHashMap<>();

  /** For each block, the set of registers that each instruction may write, and then their union. */
  private final AtomicReferenceArray<long @Nullable []> written;

  InstructionCache(Trace trace) {
    written = new AtomicReferenceArray<>(trace.blocks().idLimit());
  }

  /**
   * The bit that stands for a slot's register in a set of registers. To fit all of them into 64
   * bits, the x87 registers share one, and the mask registers move down into the unused slot.
   */
  static long bitOf(int slot) {
    if (slot >= Register.ZMM0) {
      return 1L << (VECTOR_BIT + (slot - Register.ZMM0) / Register.ZMM_SLOTS);
    }
    return 1L << (slot >= Register.ST0 ? X87_BIT : slot >= Register.K0 ? slot - 1 : slot);
  }

  /** The last of a block's first {@code count} instructions that may write a register, or -1. */
  int lastWriter(Block block, int count, long registerBit) {
    long[] bits = written.get(block.id());
    if (bits == null) {
      bits = registersWritten(block);
      written.set(block.id(), bits);
    }
    int last = (bits[bits.length - 1] & registerBit) == 0 ? -1 : count - 1;
    while (last >= 0 && (bits[last] & registerBit) == 0) {
      last--;
    }
    return last;
  }

  /** An instruction of a block, or null if the decoder does not know it. */
  @Nullable DecodedInstruction at(Block block, int instruction) {
    return instructions.computeIfAbsent(
        (long) block.id() * Block.MOST_INSTRUCTIONS + instruction,
        _ -> decode(block.codeOf(instruction), block.pcOf(instruction)));
  }

  /**
   * Decodes code that need not have run, without keeping it. Null if it is no valid instruction.
   */
  @Nullable DecodedInstruction decode(byte[] code, long pc) {
    return decoder.decode(code, pc);
  }

  private long[] registersWritten(Block block) {
    long[] bits = new long[block.instructionCount() + 1];
    for (int i = 0; i < block.instructionCount(); i++) {
      DecodedInstruction instruction = decode(block.codeOf(i), block.pcOf(i));
      for (Reg register : instruction == null ? List.<Reg>of() : instruction.writtenRegisters()) {
        bits[i] |= bitOf(RegisterSlots.of(register));
      }
      bits[bits.length - 1] |= bits[i];
    }
    return bits;
  }
}
