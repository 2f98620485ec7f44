package dev.copal.symbols.elf;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.InflaterInputStream;

/** Expands compressed sections: {@code SHF_COMPRESSED} with zlib or zstd, and {@code .zdebug}. */
final class Compression {
  private static final int SHF_COMPRESSED = 0x800;
  private static final int ELFCOMPRESS_ZLIB = 1;
  private static final int ELFCOMPRESS_ZSTD = 2;
  private static final int MAX_EXPANDED_BYTES = 1 << 30;

  /** The most that zlib can achieve. Real debug information stays below 20. */
  private static final int MAX_RATIO = 1032;

  private Compression() {}

  /** Damage gives an empty section: a stream that fails its checksum may be wrong anywhere. */
  static Section expand(Section stored, ElfFile.SectionHeader header) {
    boolean flagged = (header.flags() & SHF_COMPRESSED) != 0;
    if (!flagged && !header.name().startsWith(".zdebug")) {
      return stored;
    }
    byte[] bytes = Malformed.orElse(() -> expand(stored.at(0), flagged), new byte[0]);
    ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    return new Section(stored.name(), buffer, stored.address(), stored.problems());
  }

  private static byte[] expand(SectionReader in, boolean flagged) {
    long format = in.u32();
    long size;
    if (flagged) {
      size = in.skip(Integer.BYTES).u64();
      in.skip(Long.BYTES); // the alignment
    } else {
      format = ELFCOMPRESS_ZLIB;
      size = Long.reverseBytes(in.u64());
    }
    if (format != ELFCOMPRESS_ZLIB && format != ELFCOMPRESS_ZSTD) {
      throw in.malformed("unknown compression " + format);
    }
    if (size < 0 || size > Math.min(MAX_EXPANDED_BYTES, (long) MAX_RATIO * in.remaining())) {
      throw in.malformed("too large to expand");
    }
    var source = new ByteArrayInputStream(in.bytes(in.remaining()));
    try (InputStream stream =
        format == ELFCOMPRESS_ZLIB
            ? new InflaterInputStream(source)
            : new ZstdInputStreamNoFinalizer(source)) {
      // readNBytes allocates as data arrives, so a false size costs nothing.
      byte[] bytes = stream.readNBytes((int) size);
      if (bytes.length != size || stream.read() >= 0) {
        throw in.malformed("expands to the wrong size");
      }
      return bytes;
    } catch (IOException e) {
      throw in.malformed("cannot be expanded (" + e.getMessage() + ")");
    }
  }
}
