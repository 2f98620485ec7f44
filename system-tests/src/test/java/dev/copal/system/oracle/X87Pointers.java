package dev.copal.system.oracle;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import java.util.ArrayList;
import java.util.List;

/**
 * The last x87 opcode and its instruction and data pointers, where an instruction or a signal has
 * saved them. AMD's CPUs lose them at each single step unless an exception is pending, so only then
 * can the native process say what they should be.
 *
 * @param opcodeAt -1 if the format has none
 * @param bytes of each pointer; a selector follows one of under 8
 */
record X87Pointers(
    long area, int statusAt, int opcodeAt, int instructionAt, int dataAt, int bytes) {
  private static final int EXCEPTION_PENDING = 0x80;
  private static final int REGISTER_OPERAND = 0xc0;

  /** Ask before the instruction runs. Null if it does not save them. */
  static X87Pointers of(Instruction instruction, Tracee tracee) {
    return switch (instruction.getMemorySize()) {
      case MemorySize.FPU_ENV14, MemorySize.FPU_STATE94 ->
          new X87Pointers(Operands.addressOf(instruction, tracee), 2, -1, 6, 10, 2);
      case MemorySize.FPU_ENV28, MemorySize.FPU_STATE108 ->
          new X87Pointers(Operands.addressOf(instruction, tracee), 4, 18, 12, 20, 4);
      case MemorySize.FXSAVE_512BYTE, MemorySize.XSAVE ->
          new X87Pointers(Operands.addressOf(instruction, tracee), 2, 6, 8, 16, 4);
      case MemorySize.FXSAVE64_512BYTE, MemorySize.XSAVE64 ->
          inXsaveArea(Operands.addressOf(instruction, tracee));
      default -> null;
    };
  }

  static X87Pointers inXsaveArea(long area) {
    return new X87Pointers(area, XsaveArea.FSW, XsaveArea.LAST_OPCODE, 8, 16, 8);
  }

  /** What may differ from the trace, once the native process has saved them. */
  List<Span> excused(Tracee tracee) {
    List<Span> spans = new ArrayList<>();
    if (bytes < Long.BYTES) {
      spans.add(new Span(area + instructionAt + bytes, Short.BYTES));
      spans.add(new Span(area + dataAt + bytes, Short.BYTES));
    }
    boolean kept =
        (read(tracee, statusAt, 1) & EXCEPTION_PENDING) != 0
            && read(tracee, instructionAt, bytes) != 0;
    if (!kept) {
      spans.add(new Span(area + instructionAt, bytes));
      spans.add(opcodeAt < 0 ? Span.NONE : new Span(area + opcodeAt, Short.BYTES));
    }
    // After an instruction with no memory operand, the data pointer is undefined.
    if (!kept || opcodeAt < 0 || read(tracee, opcodeAt, 1) >= REGISTER_OPERAND) {
      spans.add(new Span(area + dataAt, bytes));
    }
    return spans;
  }

  private long read(Tracee tracee, int offset, int size) {
    return Image.little(Long.BYTES).put(tracee.read(area + offset, size)).getLong(0);
  }
}
