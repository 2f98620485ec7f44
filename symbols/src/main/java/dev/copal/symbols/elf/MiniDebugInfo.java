package dev.copal.symbols.elf;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Optional;
import org.tukaani.xz.XZInputStream;

/** The ELF file inside {@code .gnu_debugdata}, which names the functions that are not exported. */
final class MiniDebugInfo {
  private static final String SECTION = ".gnu_debugdata";
  private static final int MOST_BYTES = 1 << 28;

  /** Enough for the dictionary of {@code xz -9}. */
  private static final int DECODER_KIBIBYTES = 1 << 17;

  private MiniDebugInfo() {}

  static Optional<ElfFile> of(ElfFile elf) {
    return elf.has(SECTION)
        ? Malformed.orElse(() -> Optional.of(expand(elf.section(SECTION))), Optional.empty())
        : Optional.empty();
  }

  private static ElfFile expand(Section section) {
    var packed = new ByteArrayInputStream(section.at(0).bytes(section.size()));
    try (InputStream stream = new XZInputStream(packed, DECODER_KIBIBYTES)) {
      byte[] bytes = stream.readNBytes(MOST_BYTES);
      if (stream.read() >= 0) {
        throw section.malformed("too large to expand");
      }
      var inner = new ElfFile(MemorySegment.ofArray(bytes));
      if (!inner.has(".symtab")) {
        throw section.malformed("holds no symbols");
      }
      return inner;
    } catch (IOException e) {
      throw section.malformed(
          "cannot be expanded ("
              + Objects.requireNonNullElse(e.getMessage(), "it ends early")
              + ")");
    }
  }
}
