package dev.copal.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.Decoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An instruction that reads the time stamp counter or the random number generator.
 *
 * @param registers those that it fills, by their numbers in machine code
 * @param mask the bits of each that it sets
 * @param random whether it draws a number, and sets the carry flag if it got one
 */
public record HardwareReading(List<Integer> registers, long mask, boolean random) {
  private static final List<Integer> RAX_RDX = List.of(0, 2);
  private static final List<Integer> RAX_RDX_RCX = List.of(0, 2, 1);
  private static final long LOW_16_BITS = 0xffff;

  /** Of the first instruction in some code. Null if that is another. */
  public static @Nullable HardwareReading of(byte[] code) {
    Instruction instruction = new Decoder(Long.SIZE, code).decode();
    return switch (instruction.getMnemonic()) {
      case Mnemonic.RDTSC -> new HardwareReading(RAX_RDX, -1, false);
      case Mnemonic.RDTSCP -> new HardwareReading(RAX_RDX_RCX, -1, false);
      case Mnemonic.RDRAND, Mnemonic.RDSEED -> {
        int register = instruction.getOp0Register();
        yield register >= Register.RAX
            ? new HardwareReading(List.of(register - Register.RAX), -1, true)
            : register >= Register.EAX
                ? new HardwareReading(List.of(register - Register.EAX), -1, true)
                : new HardwareReading(List.of(register - Register.AX), LOW_16_BITS, true);
      }
      default -> null;
    };
  }

  /**
   * Whether some code has the opcode of one anywhere, which is much quicker to tell than to decode
   * it.
   */
  public static boolean mayBeIn(byte[] code) {
    for (int at = 0; at + 2 <= code.length; at++) {
      if (code[at] == 0x0f) {
        int second = Byte.toUnsignedInt(code[at + 1]);
        if (second == 0x31
            || second == 0xc7
            || (second == 0x01 && at + 2 < code.length && code[at + 2] == (byte) 0xf9)) {
          return true;
        }
      }
    }
    return false;
  }
}
