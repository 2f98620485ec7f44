package dev.copal.system.oracle;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.enc.Encoder;
import dev.copal.system.support.Scratch;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A static ELF program being put together. It lies below 2 GB, so 32-bit addresses reach it. */
@SuppressWarnings("ByteBufferBackingArray") // Every buffer here is from little().
final class Image {
  static final long CODE = 0x40_0000;

  /** For each byte of code that starts an instruction, the instruction's length. */
  static final long LENGTHS = 0x200_0000;

  static final long CONSTANTS = 0x400_0000;

  /** What random instructions work on. Nothing is mapped around it. */
  static final Span SCRATCH = new Span(0x1000_0000, 8192);

  /**
   * A loop counter, then the stack for signals. Random values are often round, so this address is
   * not: with rsp in here, a signal's frame may not fit.
   */
  static final Span PRIVATE = new Span(0x6b3d_5000, 16384);

  private static final int PAGE = 4096;
  private static final int HEADER_BYTES = 64;
  private static final int SEGMENT_BYTES = 56;
  private static final int ET_EXEC = 2;
  private static final int EM_X86_64 = 62;
  private static final int PT_LOAD = 1;
  private static final int PT_GNU_STACK = 0x6474e551;
  private static final int READ = 4;
  private static final int READ_EXECUTE = 5;
  private static final int READ_WRITE = 6;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Part(long address, int flags, byte[] bytes) {}

  private final ByteBuffer code = little(4 << 20);
  private final ByteArrayOutputStream lengths = new ByteArrayOutputStream();
  private final ByteArrayOutputStream constants = new ByteArrayOutputStream();

  static ByteBuffer little(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** An instruction's bytes at an address, or null if x86 has no such instruction. */
  static byte @Nullable [] encode(Instruction instruction, long address) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Object outcome = new Encoder(64, bytes::write).tryEncode(instruction, address);
    return outcome instanceof String ? null : bytes.toByteArray();
  }

  long here() {
    return CODE + code.position();
  }

  void add(Instruction instruction) {
    byte[] bytes = encode(instruction, here());
    if (bytes == null) {
      throw new IllegalArgumentException("cannot encode " + instruction);
    }
    code.put(bytes);
    lengths.write(bytes.length);
    lengths.writeBytes(new byte[bytes.length - 1]);
  }

  /** Replaces the 32-bit immediate of the instruction that ends at an address. */
  void patchBefore(long end, long value) {
    code.putInt((int) (end - CODE) - Integer.BYTES, (int) value);
  }

  /** The address of some new read-only bytes. */
  long constant(byte[] bytes) {
    constants.writeBytes(bytes);
    return CONSTANTS + constants.size() - bytes.length;
  }

  long constant(long... words) {
    ByteBuffer bytes = little(words.length * Long.BYTES);
    bytes.asLongBuffer().put(words);
    return constant(bytes.array());
  }

  Path write(long entry, byte[] scratch) {
    List<Part> parts =
        List.of(
            new Part(CODE, READ_EXECUTE, Arrays.copyOf(code.array(), code.position())),
            new Part(LENGTHS, READ, lengths.toByteArray()),
            new Part(CONSTANTS, READ, constants.toByteArray()),
            new Part(SCRATCH.start(), READ_WRITE, scratch),
            new Part(PRIVATE.start(), READ_WRITE, new byte[(int) PRIVATE.size()]));
    ByteBuffer file = little(PAGE + parts.stream().mapToInt(Image::paddedSize).sum());
    file.put(new byte[] {0x7f, 'E', 'L', 'F', 2, 1, 1}).position(16);
    file.putShort((short) ET_EXEC).putShort((short) EM_X86_64).putInt(1);
    file.putLong(entry).putLong(HEADER_BYTES).putLong(0).putInt(0);
    file.putShort((short) HEADER_BYTES).putShort((short) SEGMENT_BYTES);
    file.putShort((short) (parts.size() + 1)).position(HEADER_BYTES);
    int offset = PAGE;
    for (Part part : parts) {
      file.putInt(PT_LOAD).putInt(part.flags).putLong(offset);
      file.putLong(part.address).putLong(part.address);
      file.putLong(paddedSize(part)).putLong(paddedSize(part)).putLong(PAGE);
      file.put(offset, part.bytes);
      offset += paddedSize(part);
    }
    file.putInt(PT_GNU_STACK).putInt(READ_WRITE);
    try {
      Path path = Files.write(Scratch.directory("random").resolve("guest"), file.array());
      return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static int paddedSize(Part part) {
    return Math.ceilDiv(part.bytes.length, PAGE) * PAGE;
  }
}
