package dev.copal.program.origin;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.trace.model.Register;
import dev.copal.x86.Disassembler;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Lists what an instruction read. */
final class Inputs {
  private Inputs() {}

  static List<Input> of(Execution run) {
    Instruction instruction = run.instruction;
    Set<Integer> addressing = new HashSet<>();
    for (UsedMemory used : run.decoded.memory()) {
      addressing.add(used.getBase());
      addressing.add(used.getIndex());
    }
    for (int operand = 0; operand < run.count(); operand++) {
      if (run.isRegister(operand) && operand > 0) {
        addressing.remove(instruction.getOpRegister(operand));
      }
    }
    Map<Place, Input> inputs = new LinkedHashMap<>();
    for (UsedRegister used : run.decoded.registers()) {
      Place.InRegister place = run.register(used.getRegister());
      if (place != null && Execution.reads(used.getAccess())) {
        if (place.register().slot() >= Register.ZMM0 && VectorMoves.isScalar(run)) {
          place = new Place.InRegister(place.tid(), place.register(), 0, scalarSize(run));
        }
        String name = Disassembler.registerName(used.getRegister());
        boolean forAddress = addressing.contains(used.getRegister());
        inputs.putIfAbsent(
            place, new Input(place, name, Bytes.in(run.before(), place), forAddress));
      }
    }
    for (UsedMemory used : run.decoded.memory()) {
      int size = run.size(used);
      if (Execution.reads(used.getAccess()) && size > 0 && !instruction.isVsib()) {
        long address = run.address(used);
        MemoryBytes held = run.read(address, size);
        Place place = run.memory(address).place(size);
        inputs.put(place, new Input(place, null, held.allKnown() ? held.bytes() : null, false));
      }
    }
    if (instruction.getRflagsRead() != 0
        && run.slot(Register.RFLAGS).place(Long.BYTES) instanceof Place.InRegister flags) {
      inputs.put(flags, new Input(flags, "rflags", Bytes.in(run.before(), flags), false));
    }
    return List.copyOf(inputs.values());
  }

  private static int scalarSize(Execution run) {
    return run.is("CVTT?SS2.*")
        ? Integer.BYTES
        : run.is("CVTT?SD2.*") ? Long.BYTES : VectorMoves.elementSize(run.name);
  }
}
