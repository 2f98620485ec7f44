package dev.copal.instrument;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.instrument.FunctionInputs.Argument;
import dev.copal.instrument.FunctionInputs.Field;
import dev.copal.instrument.FunctionInputs.Global;
import dev.copal.instrument.FunctionInputs.Input;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds what a function reads at fixed offsets from its pointer arguments and from global pointers.
 * It follows each pointer as that is copied between registers and the frame. A place counts as
 * holding one only if it does on every path.
 */
final class FieldReads {
  /** A whole register, or the 8 bytes at an offset from rbp. */
  private record Place(int register, long offset) {
    static Place of(int register) {
      return new Place(Register.getFullRegister(register), 0);
    }

    static Place inFrame(long offset) {
      return new Place(Register.NONE, offset);
    }

    boolean isInFrame() {
      return register == Register.NONE;
    }
  }

  private static final Set<Integer> KEPT_BY_CALLS =
      Set.of(Register.RBX, Register.RBP, Register.R12, Register.R13, Register.R14, Register.R15);

  private final InstructionInfoFactory factory = new InstructionInfoFactory();
  private final Map<Long, Map<Place, Input>> heldAt = new HashMap<>();
  private final Deque<Long> changed = new ArrayDeque<>();

  private FieldReads() {}

  /** In the order of the instructions. */
  static List<Field> in(Map<Long, Instruction> body, long entry) {
    FieldReads reads = new FieldReads();
    Map<Place, Input> atEntry = new HashMap<>();
    for (int register : FunctionInputs.ARGUMENTS) {
      atEntry.put(Place.of(Register.RAX + register), new Argument(register, Long.BYTES));
    }
    reads.reach(entry, atEntry);
    while (!reads.changed.isEmpty()) {
      Instruction instruction = body.get(reads.changed.pop());
      if (instruction != null) {
        reads.follow(instruction);
      }
    }
    return body.values().stream().flatMap(each -> reads.fieldOf(each).stream()).distinct().toList();
  }

  private void reach(long pc, Map<Place, Input> held) {
    Map<Place, Input> known = heldAt.putIfAbsent(pc, new HashMap<>(held));
    if (known == null || known.entrySet().retainAll(held.entrySet())) {
      changed.push(pc);
    }
  }

  private void follow(Instruction instruction) {
    Map<Place, Input> held = after(instruction, heldBefore(instruction));
    if (Detour.isJump(instruction)) {
      reach(instruction.getNearBranchTarget(), held);
    }
    switch (instruction.getFlowControl()) {
      case FlowControl.NEXT, FlowControl.CONDITIONAL_BRANCH -> reach(instruction.getNextIP(), held);
      case FlowControl.CALL, FlowControl.INDIRECT_CALL -> {
        held.keySet()
            .removeIf(place -> !place.isInFrame() && !KEPT_BY_CALLS.contains(place.register()));
        reach(instruction.getNextIP(), held);
      }
      default -> {}
    }
  }

  private Map<Place, Input> after(Instruction instruction, Map<Place, Input> before) {
    Map<Place, Input> held = new HashMap<>(before);
    InstructionInfo info = factory.getInfo(instruction);
    for (UsedRegister used : info.getUsedRegisters()) {
      if (writes(used.getAccess())) {
        Place written = Place.of(used.getRegister());
        held.keySet()
            .removeIf(
                place ->
                    place.equals(written)
                        || (place.isInFrame() && written.register() == Register.RBP));
      }
    }
    Place target = operand(instruction, 0);
    if (target != null && writes(info.getOpAccess(0))) {
      Input copied = copiedBy(instruction, before);
      held.compute(target, (_, _) -> copied);
    }
    return held;
  }

  private static @Nullable Input copiedBy(Instruction instruction, Map<Place, Input> held) {
    if (instruction.getCode() != Code.MOV_R64_RM64 && instruction.getCode() != Code.MOV_RM64_R64) {
      return null;
    } else if (instruction.getOpKind(1) == OpKind.MEMORY
        && instruction.isIPRelativeMemoryOperand()) {
      return new Global(instruction.getMemoryDisplacement64(), Long.BYTES);
    }
    Place source = operand(instruction, 1);
    return source == null ? null : held.get(source);
  }

  private static @Nullable Place operand(Instruction instruction, int index) {
    if (index >= instruction.getOpCount()) {
      return null;
    } else if (instruction.getOpKind(index) == OpKind.REGISTER) {
      return Place.of(instruction.getOpRegister(index));
    }
    return instruction.getOpKind(index) == OpKind.MEMORY && baseOf(instruction) == Register.RBP
        ? Place.inFrame(instruction.getMemoryDisplacement64())
        : null;
  }

  private Optional<Field> fieldOf(Instruction instruction) {
    Input pointer = heldBefore(instruction).get(new Place(baseOf(instruction), 0));
    return baseOf(instruction) != Register.NONE
            && pointer != null
            && FunctionInputs.readsValue(instruction, factory.getInfo(instruction))
        ? Optional.of(
            new Field(
                pointer,
                (int) instruction.getMemoryDisplacement64(),
                FunctionInputs.sizeRead(instruction)))
        : Optional.empty();
  }

  private Map<Place, Input> heldBefore(Instruction instruction) {
    return heldAt.getOrDefault(instruction.getIP(), Map.of());
  }

  /** Of a memory operand that is only a register and an offset; else none. */
  private static int baseOf(Instruction instruction) {
    return instruction.getMemoryIndex() == Register.NONE && !instruction.hasSegmentPrefix()
        ? instruction.getMemoryBase()
        : Register.NONE;
  }

  private static boolean writes(int access) {
    return access == OpAccess.WRITE
        || access == OpAccess.COND_WRITE
        || access == OpAccess.READ_WRITE
        || access == OpAccess.READ_COND_WRITE;
  }
}
