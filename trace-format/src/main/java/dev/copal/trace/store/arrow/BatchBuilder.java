package dev.copal.trace.store.arrow;

import com.github.luben.zstd.ZstdCompressCtx;
import com.google.flatbuffers.FlatBufferBuilder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.arrow.flatbuf.Binary;
import org.apache.arrow.flatbuf.BodyCompression;
import org.apache.arrow.flatbuf.BodyCompressionMethod;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.CompressionType;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.FieldNode;
import org.apache.arrow.flatbuf.Int;
import org.apache.arrow.flatbuf.KeyValue;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.MetadataVersion;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.flatbuf.Type;

/**
 * Builds one record batch, a column at a time in the order of the schema. A stream is {@link
 * #schema} followed by any number of batches.
 */
public final class BatchBuilder {
  private static final int SMALLEST_WORTH_COMPRESSING = 64;
  private static final byte[] NO_NULLS = {};

  /** Setting one up costs as much as compressing a small column does. */
  private static final ThreadLocal<ZstdCompressCtx> COMPRESSOR =
      ThreadLocal.withInitial(ZstdCompressCtx::new);

  private final int rows;
  private final int level;
  private final List<byte[]> buffers = new ArrayList<>();
  private int columns;

  /** A builder that compresses at the given zstd level. */
  public BatchBuilder(int rows, int level) {
    this.rows = rows;
    this.level = level;
  }

  public static byte[] schema(List<Column> columns) {
    FlatBufferBuilder out = new FlatBufferBuilder();
    int[] fields = columns.stream().mapToInt(column -> field(out, column)).toArray();
    int vector = Schema.createFieldsVector(out, fields);
    Schema.startSchema(out);
    Schema.addFields(out, vector);
    return frame(out, MessageHeader.Schema, Schema.endSchema(out), List.of());
  }

  /** Adds an integer column: the first {@code rows} of the values. */
  public BatchBuilder integers(long... values) {
    byte[] data = new byte[Math.multiplyExact(rows, Long.BYTES)];
    ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().put(values, 0, rows);
    return add(data);
  }

  /** Adds a binary column to a batch of one row. */
  public BatchBuilder bytes(byte[] value) {
    if (rows != 1) {
      throw new IllegalStateException("binary columns hold one row");
    }
    return add(littleEndian(2 * Integer.BYTES).putInt(0).putInt(value.length).array(), value);
  }

  public byte[] build() {
    FlatBufferBuilder out = new FlatBufferBuilder();
    RecordBatch.startNodesVector(out, columns);
    for (int i = 0; i < columns; i++) {
      FieldNode.createFieldNode(out, rows, 0);
    }
    int nodes = out.endVector();
    RecordBatch.startBuffersVector(out, buffers.size());
    int offset = bodyLength(buffers);
    for (byte[] buffer : buffers.reversed()) {
      offset -= Framing.align(buffer.length);
      Buffer.createBuffer(out, offset, buffer.length);
    }
    int places = out.endVector();
    int compression =
        BodyCompression.createBodyCompression(
            out, CompressionType.ZSTD, BodyCompressionMethod.BUFFER);
    RecordBatch.startRecordBatch(out);
    RecordBatch.addLength(out, rows);
    RecordBatch.addNodes(out, nodes);
    RecordBatch.addBuffers(out, places);
    RecordBatch.addCompression(out, compression);
    return frame(out, MessageHeader.RecordBatch, RecordBatch.endRecordBatch(out), buffers);
  }

  /** The checksum that a built batch carries. */
  public static int checksumOf(byte[] batch) {
    ByteBuffer metadata =
        ByteBuffer.wrap(batch).slice(Framing.PREFIX_BYTES, batch.length - Framing.PREFIX_BYTES);
    return Integer.parseUnsignedInt(
        Message.getRootAsMessage(metadata).customMetadata(0).value(), 16);
  }

  private BatchBuilder add(byte[]... data) {
    columns++;
    buffers.add(NO_NULLS);
    for (byte[] buffer : data) {
      buffers.add(compress(buffer));
    }
    return this;
  }

  private byte[] compress(byte[] plain) {
    if (plain.length == 0) {
      return plain;
    }
    if (plain.length >= SMALLEST_WORTH_COMPRESSING) {
      byte[] packed = COMPRESSOR.get().setLevel(level).compress(plain);
      if (packed.length < plain.length) {
        return littleEndian(Long.BYTES + packed.length).putLong(plain.length).put(packed).array();
      }
    }
    return littleEndian(Long.BYTES + plain.length)
        .putLong(Framing.NOT_COMPRESSED)
        .put(plain)
        .array();
  }

  private static int field(FlatBufferBuilder out, Column column) {
    int name = out.createString(column.name());
    int children = Field.createChildrenVector(out, new int[0]);
    int type;
    if (column.binary()) {
      Binary.startBinary(out);
      type = Binary.endBinary(out);
    } else {
      type = Int.createInt(out, Long.SIZE, true);
    }
    Field.startField(out);
    Field.addName(out, name);
    Field.addTypeType(out, column.binary() ? Type.Binary : Type.Int);
    Field.addType(out, type);
    Field.addChildren(out, children);
    return Field.endField(out);
  }

  private static byte[] frame(FlatBufferBuilder out, byte kind, int header, List<byte[]> buffers) {
    int key = out.createString(Framing.CHECKSUM_KEY);
    int placeholder = out.createString("0".repeat(Framing.CHECKSUM_DIGITS));
    int custom =
        Message.createCustomMetadataVector(
            out, new int[] {KeyValue.createKeyValue(out, key, placeholder)});
    int bodyLength = bodyLength(buffers);
    out.finish(Message.createMessage(out, MetadataVersion.V5, kind, header, bodyLength, custom));
    byte[] flat = out.sizedByteArray();
    flat = Arrays.copyOf(flat, Framing.align(flat.length));

    int bodyAt = Framing.PREFIX_BYTES + flat.length;
    ByteBuffer framed = ByteBuffer.allocate(bodyAt + bodyLength).order(ByteOrder.LITTLE_ENDIAN);
    framed.putInt(Framing.CONTINUATION).putInt(flat.length).put(flat);
    for (byte[] buffer : buffers) {
      framed.put(buffer).position(Framing.align(framed.position()));
    }
    ByteBuffer metadata = ByteBuffer.wrap(flat);
    int digitsAt = Framing.checksumPosition(Message.getRootAsMessage(metadata));
    CRC32C crc = Framing.checksumOf(metadata, digitsAt);
    crc.update(framed.slice(bodyAt, bodyLength));
    return framed
        .put(Framing.PREFIX_BYTES + digitsAt, Framing.digits((int) crc.getValue()))
        .array();
  }

  private static int bodyLength(List<byte[]> buffers) {
    int length = 0;
    for (byte[] buffer : buffers) {
      length = Math.addExact(length, Framing.align(buffer.length));
    }
    return length;
  }

  private static ByteBuffer littleEndian(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }
}
