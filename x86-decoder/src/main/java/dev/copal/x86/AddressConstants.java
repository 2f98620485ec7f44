package dev.copal.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.dec.Decoder;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds the addresses that some code loads with {@code lea}, as the resolver of an IFUNC does with
 * its variants.
 */
public final class AddressConstants {
  private AddressConstants() {}

  public static List<Long> in(byte[] code, long pc) {
    List<Long> found = new ArrayList<>();
    Decoder decoder = new Decoder(Long.SIZE, code, pc);
    while (decoder.getIP() < pc + code.length) {
      Instruction instruction = decoder.decode();
      if (instruction.isInvalid()) {
        break;
      }
      if (instruction.getMnemonic() == Mnemonic.LEA && instruction.isIPRelativeMemoryOperand()) {
        found.add(instruction.ipRelativeMemoryAddress());
      }
    }
    return found;
  }
}
