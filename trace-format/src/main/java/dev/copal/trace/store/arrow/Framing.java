package dev.copal.trace.store.arrow;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.zip.CRC32C;
import org.apache.arrow.flatbuf.Message;

/**
 * How a message lies in a stream.
 *
 * <pre>
 * | 0xffffffff | metadata length | metadata (a flatbuffer) | body |
 * </pre>
 *
 * The metadata's first custom entry is the CRC-32C of metadata and body, in eight hex digits,
 * computed with those digits left out.
 */
final class Framing {
  static final int CONTINUATION = -1;
  static final int PREFIX_BYTES = 8;
  static final int ALIGNMENT = 8;
  static final String CHECKSUM_KEY = "crc32c";
  static final int CHECKSUM_DIGITS = 8;

  /** In place of a buffer's uncompressed length, says that it is stored as it is. */
  static final long NOT_COMPRESSED = -1;

  private Framing() {}

  static int align(int size) {
    return (size + ALIGNMENT - 1) & -ALIGNMENT;
  }

  /** Where the checksum's digits are in the metadata. */
  static int checksumPosition(Message message) {
    return message.customMetadata(0).valueAsByteBuffer().position();
  }

  /** A checksum that has taken in the metadata, and is ready for the body. */
  static CRC32C checksumOf(ByteBuffer metadata, int digitsAt) {
    CRC32C crc = new CRC32C();
    int after = digitsAt + CHECKSUM_DIGITS;
    crc.update(metadata.slice(0, digitsAt));
    crc.update(metadata.slice(after, metadata.limit() - after));
    return crc;
  }

  static byte[] digits(int checksum) {
    return HexFormat.of().toHexDigits(checksum).getBytes(StandardCharsets.US_ASCII);
  }
}
