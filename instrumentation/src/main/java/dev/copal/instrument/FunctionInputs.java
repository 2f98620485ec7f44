package dev.copal.instrument;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedRegister;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a function's own code reads: its integer arguments, globals at fixed addresses, and the
 * fields that either point to. It goes by the instructions alone, so it needs no debug information.
 */
public final class FunctionInputs {
  public static final int MOST_GLOBALS = 16;
  public static final int MOST_FIELDS = 16;

  /** rdi, rsi, rdx, rcx, r8 and r9, by their numbers in machine code. */
  static final List<Integer> ARGUMENTS = List.of(7, 6, 2, 1, 8, 9);

  /** One value, of 1, 2, 4 or 8 bytes. */
  public sealed interface Input {
    int size();
  }

  /** A general register, by its number in machine code. */
  public record Argument(int register, int size) implements Input {}

  public record Global(long address, int size) implements Input {}

  /** It is listed after its pointer, with only other fields of that between them. */
  public record Field(Input pointer, int offset, int size) implements Input {}

  /** An instruction, with a bit for each argument that has been overwritten on the way to it. */
  private record Visit(long pc, int overwritten) {}

  private final Map<Long, Instruction> body = new LinkedHashMap<>();
  private final InstructionInfoFactory factory = new InstructionInfoFactory();
  private final int[] sizes = new int[ARGUMENTS.size()];
  private boolean passesFirstOn;

  private FunctionInputs(Detour.Function function) {
    Detour.decode(function).forEach(instruction -> body.put(instruction.getIP(), instruction));
  }

  public static List<Input> of(Detour.Function function) {
    FunctionInputs inputs = new FunctionInputs(function);
    List<Input> direct =
        Stream.concat(inputs.arguments(function.address()), inputs.globals()).toList();
    List<Field> fields =
        FieldReads.in(inputs.body, function.address()).stream()
            .filter(field -> direct.contains(field.pointer()))
            .limit(MOST_FIELDS)
            .toList();
    List<Input> all = new ArrayList<>();
    for (Input input : direct) {
      all.add(input);
      fields.stream().filter(field -> field.pointer().equals(input)).forEach(all::add);
    }
    return all;
  }

  /** The first counts too if it is left as it is for a tail call, or for a call with others set. */
  private Stream<Input> arguments(long entry) {
    Set<Visit> seen = new HashSet<>();
    Deque<Visit> left = new ArrayDeque<>(List.of(new Visit(entry, 0)));
    while (!left.isEmpty()) {
      Visit visit = left.pop();
      Instruction instruction = body.get(visit.pc());
      if (instruction != null && seen.add(visit)) {
        follow(instruction, visit.overwritten(), left);
      }
    }
    List<Input> found = new ArrayList<>();
    for (int i = 0; i < sizes.length; i++) {
      if (sizes[i] > 0 || (i == 0 && passesFirstOn)) {
        found.add(new Argument(ARGUMENTS.get(i), sizes[i] > 0 ? sizes[i] : Long.BYTES));
      }
    }
    return found.stream();
  }

  private void follow(Instruction instruction, int before, Deque<Visit> left) {
    int overwritten = before;
    for (UsedRegister used : factory.getInfo(instruction).getUsedRegisters()) {
      int register = used.getRegister();
      int place =
          Register.isGPR(register)
              ? ARGUMENTS.indexOf(Register.getFullRegister(register) - Register.RAX)
              : -1;
      // Compilers push whatever is at hand to align the stack.
      if (place < 0 || (before & (1 << place)) != 0 || instruction.getMnemonic() == Mnemonic.PUSH) {
        continue;
      } else if (reads(used.getAccess())) {
        sizes[place] = Math.max(sizes[place], Register.getSize(register));
      }
      overwritten |= used.getAccess() == OpAccess.WRITE ? 1 << place : 0;
    }
    int flow = instruction.getFlowControl();
    boolean jumps = Detour.isJump(instruction);
    if (jumps && body.containsKey(instruction.getNearBranchTarget())) {
      left.push(new Visit(instruction.getNearBranchTarget(), overwritten));
    } else if (jumps || flow == FlowControl.CALL || flow == FlowControl.INDIRECT_CALL) {
      passesFirstOn |= (overwritten & 1) == 0 && (jumps || overwritten != 0);
    }
    if (flow == FlowControl.NEXT || flow == FlowControl.CONDITIONAL_BRANCH) {
      left.push(new Visit(instruction.getNextIP(), overwritten));
    }
  }

  private Stream<Input> globals() {
    return body.values().stream()
        .filter(each -> each.isIPRelativeMemoryOperand() && readsValue(each, factory.getInfo(each)))
        .<Input>map(each -> new Global(each.getMemoryDisplacement64(), sizeRead(each)))
        .distinct()
        .limit(MOST_GLOBALS);
  }

  /**
   * Whether an instruction reads, from its memory operand, data of a size that an input can have.
   */
  static boolean readsValue(Instruction instruction, InstructionInfo info) {
    int size = sizeRead(instruction);
    return instruction.getFlowControl() == FlowControl.NEXT
        && size <= Long.BYTES
        && Integer.bitCount(size) == 1
        && IntStream.range(0, instruction.getOpCount())
            .anyMatch(i -> instruction.getOpKind(i) == OpKind.MEMORY && reads(info.getOpAccess(i)));
  }

  static int sizeRead(Instruction instruction) {
    return MemorySize.getSize(instruction.getMemorySize());
  }

  private static boolean reads(int access) {
    return access == OpAccess.READ
        || access == OpAccess.COND_READ
        || access == OpAccess.READ_WRITE
        || access == OpAccess.READ_COND_WRITE;
  }
}
