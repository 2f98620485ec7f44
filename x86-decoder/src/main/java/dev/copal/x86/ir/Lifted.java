package dev.copal.x86.ir;

import com.github.icedland.iced.x86.Instruction;
import java.util.List;

/**
 * An instruction in the IR. For example, {@code add [rdi+8], eax} is:
 *
 * <pre>
 * t0 = load4 [rdi + 0x8]
 * flags = sum32(t0, rax)
 * store4 [rdi + 0x8] = (t0 + rax)
 * </pre>
 *
 * @param decoded iced-x86's form of the instruction, which must not be changed
 * @param inputs the registers that it reads, on which any {@link Value.Result} depends
 * @param generalRegisters a bit for each general register that it reads or writes
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Lifted(
    Instruction decoded,
    byte[] code,
    List<Statement> statements,
    Control control,
    List<Reg> inputs,
    int generalRegisters) {
  public long pc() {
    return decoded.getIP();
  }

  public long nextPc() {
    return decoded.getNextIP();
  }

  public Lifted with(List<Statement> others, Control otherControl) {
    return new Lifted(decoded, code, others, otherControl, inputs, generalRegisters);
  }
}
