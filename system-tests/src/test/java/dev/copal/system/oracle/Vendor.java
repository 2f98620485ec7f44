package dev.copal.system.oracle;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.dec.DecoderOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Where Intel and AMD read the same bytes differently: only Intel has 10-byte far pointers. */
final class Vendor {
  private static final boolean INTEL = isIntel();

  private Vendor() {}

  static Instruction decode(byte[] code, long pc) {
    Instruction instruction = new Decoder(Long.SIZE, code, pc).decode();
    return INTEL || instruction.getMemorySize() != MemorySize.SEG_PTR64
        ? instruction
        : new Decoder(Long.SIZE, code, pc, DecoderOptions.AMD).decode();
  }

  /** Where a far pointer's selector is, given the size of the register that it loads. */
  static int selectorOffset(int registerSize) {
    return INTEL ? registerSize : Math.min(registerSize, Integer.BYTES);
  }

  private static boolean isIntel() {
    try {
      return Files.readString(Path.of("/proc/cpuinfo")).contains("GenuineIntel");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
