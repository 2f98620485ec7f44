package dev.copal.trace.store.arrow;

import dev.copal.trace.model.TraceException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.flatbuf.Type;
import org.jspecify.annotations.Nullable;

/**
 * The batches of a stream file, with their checksums checked.
 *
 * @param whole false if the file ends inside a message, as it may when its writer was killed
 */
public record ArrowStream(List<Batch> batches, boolean whole) {
  private static final int LARGEST_METADATA = 1 << 16;
  private static final int SEARCH_BYTES = 1 << 16;

  /** Each may take the checksum of the rest of the file. */
  private static final int MOST_TRIES = 16;

  private record Framed(Message message, long bodyAt, int checksum) {
    long end() {
      return bodyAt + message.bodyLength();
    }
  }

  public static ArrowStream read(Path file) {
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
      boolean there = Files.exists(file, LinkOption.NOFOLLOW_LINKS);
      throw new TraceException(file + (there ? " is not a regular file" : " is missing"));
    }
    try {
      return parse(FileBytes.of(file));
    } catch (IOException e) {
      throw TraceException.unreadable(file, e);
    } catch (RuntimeException e) {
      throw TraceException.damaged(file, e);
    }
  }

  private static ArrowStream parse(FileBytes data) {
    List<Batch> batches = new ArrayList<>();
    Map<Column, Integer> dataBuffers = Map.of();
    long at = 0;
    for (Framed next; (next = messageAt(data, at)) != null; at = next.end()) {
      Message message = next.message();
      if (at == 0) {
        dataBuffers = dataBuffers((Schema) message.header(new Schema()));
      } else {
        RecordBatch header = (RecordBatch) message.header(new RecordBatch());
        batches.add(
            new Batch(
                data, dataBuffers, header, next.bodyAt(), message.bodyLength(), next.checksum()));
      }
    }
    if (hasMessageAfter(data, at)) {
      throw TraceException.damaged(data.path, "wrong length at offset " + at);
    }
    return new ArrowStream(batches, at > 0 && at == data.size);
  }

  /** Null if the file ends first. */
  private static @Nullable Framed messageAt(FileBytes data, long at) {
    if (data.size - at < Framing.PREFIX_BYTES) {
      return null;
    }
    ByteBuffer prefix =
        ByteBuffer.wrap(data.read(at, Framing.PREFIX_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
    if (!isPrefix(prefix, 0)) {
      throw TraceException.damaged(data.path, "no message at offset " + at);
    }
    int metadataBytes = prefix.getInt(Integer.BYTES);
    long bodyAt = at + Framing.PREFIX_BYTES + metadataBytes;
    if (bodyAt > data.size) {
      return null;
    }
    ByteBuffer metadata = ByteBuffer.wrap(data.read(bodyAt - metadataBytes, metadataBytes));
    Message message = Message.getRootAsMessage(metadata);
    long bodyBytes = message.bodyLength();
    if (bodyBytes > data.size - bodyAt) {
      return null;
    }
    int digitsAt = Framing.checksumPosition(message);
    CRC32C crc = Framing.checksumOf(metadata, digitsAt);
    data.addTo(crc, Objects.checkFromIndexSize(bodyAt, bodyBytes, data.size), bodyBytes);
    int checksum = (int) crc.getValue();
    ByteBuffer stored = metadata.slice(digitsAt, Framing.CHECKSUM_DIGITS);
    if (!stored.equals(ByteBuffer.wrap(Framing.digits(checksum)))) {
      throw TraceException.damaged(data.path, "wrong checksum at offset " + at);
    }
    return new Framed(message, bodyAt, checksum);
  }

  private static boolean isPrefix(ByteBuffer bytes, int at) {
    int metadataBytes = bytes.getInt(at + Integer.BYTES);
    return bytes.getInt(at) == Framing.CONTINUATION
        && metadataBytes > 0
        && metadataBytes <= LARGEST_METADATA;
  }

  /**
   * A message whose length is damaged seems to reach past the end of the file, as a torn one does.
   * But nothing whole follows a torn one.
   */
  private static boolean hasMessageAfter(FileBytes data, long torn) {
    int tries = 0;
    for (long at = torn + Framing.ALIGNMENT; at < data.size; at += SEARCH_BYTES) {
      int length = (int) Math.min(SEARCH_BYTES, data.size - at);
      ByteBuffer piece = ByteBuffer.wrap(data.read(at, length)).order(ByteOrder.LITTLE_ENDIAN);
      for (int i = 0; i + Framing.PREFIX_BYTES <= length; i += Framing.ALIGNMENT) {
        if (isPrefix(piece, i) && tries++ < MOST_TRIES && isWhole(data, at + i)) {
          return true;
        }
      }
    }
    return false;
  }

  private static boolean isWhole(FileBytes data, long at) {
    try {
      return messageAt(data, at) != null;
    } catch (RuntimeException _) {
      return false;
    }
  }

  /** For each column, which buffer of a batch holds its data. */
  private static Map<Column, Integer> dataBuffers(Schema schema) {
    Map<Column, Integer> indexes = new HashMap<>();
    int buffers = 0;
    for (int i = 0; i < schema.fieldsLength(); i++) {
      Field field = schema.fields(i);
      Column column = new Column(field.name(), field.typeType() == Type.Binary);
      buffers += column.bufferCount();
      indexes.put(column, buffers - 1);
    }
    return indexes;
  }
}
