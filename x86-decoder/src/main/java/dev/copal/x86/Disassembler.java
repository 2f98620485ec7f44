package dev.copal.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.fmt.FormatterOptions;
import com.github.icedland.iced.x86.fmt.StringOutput;
import com.github.icedland.iced.x86.fmt.intel.IntelFormatter;
import java.util.ArrayList;
import java.util.List;

/** Instructions as text, in Intel's syntax with C's numbers. Thread-safe. */
public final class Disassembler {
  /** In bytes. */
  public static final int LONGEST_INSTRUCTION = 15;

  /** One instruction of a listing. */
  public record Line(long address, int length, String text) {}

  private static final IntelFormatter FORMATTER = new IntelFormatter();

  static {
    FormatterOptions options = FORMATTER.getOptions();
    options.setHexPrefix("0x");
    options.setHexSuffix("");
    options.setUppercaseHex(false);
    options.setBranchLeadingZeros(false);
    options.setShowBranchSize(false);
    options.setSpaceAfterOperandSeparator(true);
  }

  private Disassembler() {}

  /** The first instruction in some code that lies at {@code pc}. */
  public static String text(byte[] code, long pc) {
    return text(new Decoder(Long.SIZE, code, pc).decode());
  }

  public static synchronized String text(Instruction instruction) {
    StringOutput output = new StringOutput();
    FORMATTER.format(instruction, output);
    return output.toString();
  }

  /** As the manual has it, in upper case and without prefixes. */
  public static String mnemonic(Instruction instruction) {
    return Mnemonics.nameOf(instruction);
  }

  /** One of iced's registers, such as {@code eax} or {@code st1}. */
  public static synchronized String registerName(int register) {
    return Register.isST(register) || Register.isMM(register)
        ? "st" + Register.getNumber(register)
        : FORMATTER.formatRegister(register);
  }

  /** Where a direct jump or branch at {@code pc} leads. */
  public static long targetOf(byte[] code, long pc) {
    return new Decoder(Long.SIZE, code, pc).decode().getNearBranchTarget();
  }

  public static List<Line> listing(byte[] code, long pc) {
    List<Line> lines = new ArrayList<>();
    Decoder decoder = new Decoder(Long.SIZE, code, pc);
    while (decoder.getIP() - pc < code.length) {
      Instruction instruction = decoder.decode();
      lines.add(new Line(instruction.getIP(), instruction.getLength(), text(instruction)));
    }
    return lines;
  }
}
