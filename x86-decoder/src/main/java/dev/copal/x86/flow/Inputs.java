package dev.copal.x86.flow;

import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.x86.Disassembler;
import dev.copal.x86.OperandInfo;
import dev.copal.x86.ir.Reg;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lists what an instruction reads, in the widths and by the names that its disassembly has. */
final class Inputs {
  private Inputs() {}

  static List<DataFlow.Read> of(Execution execution) {
    DecodedInstruction.Uses uses = execution.decoded.uses();
    Set<Integer> forAddress = addressRegisters(execution);
    VectorMnemonic vector = VectorMnemonic.of(execution);
    Map<Span, DataFlow.Read> inputs = new LinkedHashMap<>();
    for (UsedRegister used : uses.registers()) {
      Span span = Execution.spanOf(used.getRegister());
      if (span != null && OperandInfo.reads(used.getAccess())) {
        if (span.start().isIn(Reg.Bank.VECTOR) && vector.isScalar()) {
          span = span.start().span(vector.sourceElementSize());
        }
        String name = Disassembler.registerName(used.getRegister());
        inputs.putIfAbsent(
            span, new DataFlow.Read(span, name, forAddress.contains(used.getRegister())));
      }
    }
    for (UsedMemory used : uses.memory()) {
      int size = execution.size(used);
      if (OperandInfo.reads(used.getAccess()) && size > 0 && !execution.instruction.isVsib()) {
        Span span = Location.memory(execution.address(used)).span(size);
        inputs.put(span, new DataFlow.Read(span, null, false));
      }
    }
    if (execution.instruction.getRflagsRead() != 0) {
      Span flags = new Location(Reg.FLAGS, 0).span(Long.BYTES);
      inputs.put(flags, new DataFlow.Read(flags, Reg.FLAGS.name(), false));
    }
    return List.copyOf(inputs.values());
  }

  static List<DataFlow.MemoryAccess> memoryAccesses(Execution execution) {
    List<DataFlow.MemoryAccess> accesses = new ArrayList<>();
    for (UsedMemory used : execution.decoded.uses().memory()) {
      accesses.add(
          new DataFlow.MemoryAccess(
              execution.address(used),
              execution.size(used),
              OperandInfo.writes(used.getAccess()),
              addressTerm(used.getBase()),
              addressTerm(used.getIndex()),
              used.getScale()));
    }
    return accesses;
  }

  /** The registers that are part of an address and are not also a source operand. */
  private static Set<Integer> addressRegisters(Execution execution) {
    Set<Integer> registers = new HashSet<>();
    for (UsedMemory used : execution.decoded.uses().memory()) {
      registers.add(used.getBase());
      registers.add(used.getIndex());
    }
    for (int operand = 1; operand < execution.operandCount(); operand++) {
      if (execution.isRegister(operand)) {
        registers.remove(execution.instruction.getOpRegister(operand));
      }
    }
    return registers;
  }

  private static DataFlow.@Nullable Read addressTerm(int register) {
    Span span = Execution.spanOf(register);
    return span == null ? null : new DataFlow.Read(span, Disassembler.registerName(register), true);
  }
}
