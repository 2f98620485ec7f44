package dev.copal.trace.store.arrow;

import com.github.luben.zstd.Zstd;
import dev.copal.trace.model.TraceException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.RecordBatch;

/** A record batch whose checksum was right. Each call decompresses one column. Thread-safe. */
public final class Batch {
  private static final int LARGEST_BUFFER = 1 << 28;

  /** No zstd frame grows more: a block takes at least 4 bytes, and gives at most 128 KiB. */
  private static final long LARGEST_RATIO = 1 << 15;

  private final FileBytes file;
  private final Map<Column, Integer> dataBuffers;
  private final RecordBatch header;
  private final long bodyAt;
  private final long bodyBytes;
  private final int checksum;

  Batch(
      FileBytes file,
      Map<Column, Integer> dataBuffers,
      RecordBatch header,
      long bodyAt,
      long bodyBytes,
      int checksum) {
    this.file = file;
    this.dataBuffers = dataBuffers;
    this.header = header;
    this.bodyAt = bodyAt;
    this.bodyBytes = bodyBytes;
    this.checksum = checksum;
  }

  public Path file() {
    return file.path;
  }

  public boolean has(Column column) {
    return dataBuffers.containsKey(column);
  }

  public int checksum() {
    return checksum;
  }

  /** Runs a decoder of this batch's columns, and blames the file if that throws. */
  public <T> T decode(Supplier<T> decoder) {
    try {
      return decoder.get();
    } catch (RuntimeException e) {
      throw TraceException.damaged(file(), e);
    }
  }

  public long[] integers(Column column) {
    byte[] data = bytes(column);
    if (data.length % Long.BYTES != 0 || data.length / Long.BYTES != decode(header::length)) {
      throw wrongLength(column);
    }
    long[] values = new long[data.length / Long.BYTES];
    ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(values);
    return values;
  }

  /** The value of an integer column in a batch of one row. */
  public long integer(Column column) {
    long[] values = integers(column);
    if (values.length != 1) {
      throw TraceException.damaged(file(), "a batch has " + values.length + " rows instead of one");
    }
    return values[0];
  }

  /** The value of a binary column in a batch of one row. */
  public byte[] bytes(Column column) {
    return bytes(column, LARGEST_BUFFER);
  }

  /** The same, but one of more than {@code most} bytes is refused before it is unpacked. */
  public byte[] bytes(Column column, int most) {
    try {
      Buffer place = placeOf(column);
      return place.length() == 0 ? new byte[0] : unpack(column, place, most);
    } catch (RuntimeException e) {
      throw TraceException.damaged(file(), e);
    }
  }

  /** The bytes that a column has unpacked, without unpacking it. */
  public long size(Column column) {
    return decode(
        () -> {
          Buffer place = placeOf(column);
          long length = place.length() == 0 ? 0 : statedLength(column, place, LARGEST_BUFFER);
          return length == Framing.NOT_COMPRESSED ? place.length() - Long.BYTES : length;
        });
  }

  /** The same for all columns. */
  public long size() {
    return dataBuffers.keySet().stream().mapToLong(this::size).sum();
  }

  private Buffer placeOf(Column column) {
    Integer index = dataBuffers.get(column);
    if (index == null) {
      throw TraceException.damaged(file(), "it has no column " + column.name());
    }
    return header.buffers(index);
  }

  private long statedLength(Column column, Buffer place, int most) {
    long at = bodyAt + Objects.checkFromIndexSize(place.offset(), place.length(), bodyBytes);
    long stored = place.length() - Long.BYTES;
    if (stored < 0) {
      throw wrongLength(column);
    }
    long length =
        ByteBuffer.wrap(file.read(at, Long.BYTES)).order(ByteOrder.LITTLE_ENDIAN).getLong();
    if (length < Framing.NOT_COMPRESSED) {
      throw wrongLength(column);
    }
    if (Math.max(stored, length) > most || length > stored * LARGEST_RATIO) {
      throw TraceException.damaged(file(), "column " + column.name() + " is too large");
    }
    return length;
  }

  private byte[] unpack(Column column, Buffer place, int most) {
    long length = statedLength(column, place, most);
    byte[] data =
        file.read(bodyAt + place.offset() + Long.BYTES, (int) place.length() - Long.BYTES);
    if (length == Framing.NOT_COMPRESSED) {
      return data;
    }
    byte[] plain = Zstd.decompress(data, Math.toIntExact(length));
    if (plain.length != length) {
      throw wrongLength(column);
    }
    return plain;
  }

  private TraceException wrongLength(Column column) {
    return TraceException.damaged(file(), "column " + column.name() + " has the wrong length");
  }
}
