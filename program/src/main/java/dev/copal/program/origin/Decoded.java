package dev.copal.program.origin;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Register;
import dev.copal.trace.store.Trace;
import dev.copal.x86.Disassembler;
import dev.copal.x86.Lifter;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** The instructions of a trace's blocks, and which registers each may write. Thread-safe. */
final class Decoded {
  private static final int X87_BIT = Register.K0 + 8 - 1;
  private static final int VECTOR_BIT = X87_BIT + 1;

  /** What xrstor may write. */
  private static final long EXTENDED_STATE = -1L << Register.MXCSR;

  /** An instruction, with the name that the manual gives it. */
  record One(
      Instruction instruction,
      String mnemonic,
      List<UsedRegister> registers,
      List<UsedMemory> memory) {}

  private final Lifter lifter;
  private final Map<Long, One> instructions = new ConcurrentHashMap<>();

  /** By block: the registers of each instruction, and last those of all. */
  private final AtomicReferenceArray<long @Nullable []> written;

  Decoded(Trace trace) {
    lifter = new Lifter(trace.manifest().vectorBytes(), true);
    written = new AtomicReferenceArray<>(trace.blocks().idLimit());
  }

  /** The x87 registers share a bit, and the masks move down into the unused slot. */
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

  One at(Block block, int instruction) {
    return instructions.computeIfAbsent(
        (long) block.id() * Block.MOST_INSTRUCTIONS + instruction,
        _ -> decode(block.codeOf(instruction), block.pcOf(instruction)));
  }

  static One decode(byte[] code, long pc) {
    Instruction instruction = new Decoder(Long.SIZE, code, pc).decode();
    InstructionInfo info = new InstructionInfoFactory().getInfo(instruction);
    List<UsedRegister> registers = new ArrayList<>();
    List<UsedMemory> memory = new ArrayList<>();
    info.getUsedRegisters().forEach(registers::add);
    info.getUsedMemory().forEach(memory::add);
    return new One(instruction, Disassembler.mnemonic(instruction), registers, memory);
  }

  private synchronized long[] registersWritten(Block block) {
    long[] bits = new long[block.instructionCount() + 1];
    for (int i = 0; i < block.instructionCount(); i++) {
      Lifted lifted = Objects.requireNonNull(lifter.lift(block.codeOf(i), 0, block.pcOf(i)));
      if (lifted.control() instanceof Control.StateTransfer transfer && !transfer.saves()) {
        bits[i] = EXTENDED_STATE;
      }
      for (Statement statement : lifted.statements()) {
        bits[i] |=
            switch (statement) {
              case Statement.Put put -> bitOf(slotOf(put.register()));
              case Statement.SetFlags _, Statement.MergeFlags _ -> bitOf(Register.RFLAGS);
              default -> 0;
            };
      }
      bits[bits.length - 1] |= bits[i];
    }
    return bits;
  }

  private static int slotOf(Reg register) {
    return register.bank() == Reg.Bank.GENERAL
        ? register.number()
        : Objects.requireNonNull(Register.named(register.name())).slot();
  }
}
