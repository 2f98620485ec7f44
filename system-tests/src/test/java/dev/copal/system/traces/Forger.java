package dev.copal.system.traces;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.copal.trace.store.arrow.ArrowStream;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.flatbuf.Type;

/** Changes what a trace's files say and puts every checksum right, as another writer could. */
final class Forger {
  private static final long[] EXTREMES = {
    0, 1, -1, 63, 64, 4096, 1 << 20, Integer.MAX_VALUE, 1L << 40, Long.MAX_VALUE, Long.MIN_VALUE
  };

  private final Path trace;
  private final Random random;

  Forger(Path trace, Random random) {
    this.trace = trace;
    this.random = random;
  }

  /** Returns what it changed. */
  String forge() throws IOException {
    List<Path> files = new ArrayList<>(Fixtures.files(trace));
    for (Path file : List.copyOf(files)) {
      // The journal has the most parsers behind it.
      if (file.endsWith("journal.arrows")) {
        files.addAll(List.of(file, file, file));
      }
    }
    Path file = pick(files);
    if (file.endsWith("copal-trace")) {
      List<String> keys =
          Files.readAllLines(file).stream().map(line -> line.split("=", 2)[0]).toList();
      String key = pick(keys.subList(0, keys.size() - 1));
      setInManifest(trace, key, Long.toString(number(2)));
      return key;
    }
    Table table = new Table(file);
    if (table.rows.isEmpty()) {
      return forge();
    }
    int column = random.nextInt(table.columns.size());
    Object[] row = pick(table.rows);
    for (int i = 0; i < 2 && !(row[column] instanceof byte[] bytes && bytes.length > 8); i++) {
      column = random.nextInt(row.length);
    }
    if (row[column] instanceof long[] values) {
      int at = random.nextInt(values.length);
      values[at] = number(values[at]);
    } else {
      row[column] = mutate((byte[]) row[column]);
    }
    store(table);
    return trace.relativize(file) + ": " + table.columns.get(column).name();
  }

  static void setInManifest(Path trace, String key, String value) throws IOException {
    Path file = trace.resolve("copal-trace");
    String body =
        Files.readString(file)
            .replaceFirst("(?m)^" + key + "=.*", key + "=" + value)
            .replaceFirst("crc32c=.*\n", "");
    CRC32C crc = new CRC32C();
    crc.update(body.getBytes(UTF_8));
    Files.writeString(
        file, body + "crc32c=" + HexFormat.of().toHexDigits((int) crc.getValue()) + "\n");
  }

  /** Also corrects the files that list this one by its checksum or, in the index, its digest. */
  private void store(Table table) throws IOException {
    List<Long> before = marks(table.file);
    table.write();
    List<Long> after = marks(table.file);
    UnaryOperator<Long> corrected =
        value -> before.contains(value) ? after.get(before.indexOf(value)) : value;
    for (Path file : Fixtures.files(trace)) {
      if (file.getFileName().toString().matches("(journal|pieces|catalog).*")) {
        Table listing = new Table(file);
        for (Object[] row : listing.rows) {
          for (Object column : row) {
            if (column instanceof long[] values) {
              Arrays.setAll(values, i -> corrected.apply(values[i]));
            }
          }
        }
        listing.write();
      }
    }
  }

  private static List<Long> marks(Path file) {
    List<Batch> batches = ArrowStream.read(file).batches();
    long digest = 0;
    for (Batch batch : batches) {
      digest = (digest + 1) * 0x100000001b3L + Integer.toUnsignedLong(batch.checksum());
    }
    return List.of((long) batches.getFirst().checksum(), digest);
  }

  private byte[] mutate(byte[] original) {
    byte[] bytes = original.length == 0 ? new byte[1] : original;
    for (int left = 1 + random.nextInt(8) / 6; left > 0 && bytes.length > 0; left--) {
      int at = random.nextInt(bytes.length);
      switch (random.nextInt(12)) {
        case 0 -> bytes = Arrays.copyOf(bytes, at);
        case 1 -> bytes = splice(bytes, at, at, Arrays.copyOfRange(bytes, at / 2, at));
        case 2, 3, 4 -> bytes = replaceInteger(bytes, at);
        case 5, 6 -> bytes[at] = (byte) random.nextInt();
        default -> bytes[at] ^= (byte) (1 << random.nextInt(7));
      }
    }
    return bytes;
  }

  /** What follows stays in step, so the parser goes on to use the value. */
  private byte[] replaceInteger(byte[] bytes, int at) {
    int start = at;
    int end = at;
    while (start > 0 && bytes[start - 1] < 0) {
      start--;
    }
    while (end < bytes.length - 1 && bytes[end] < 0) {
      end++;
    }
    ByteArrayOutputStream integer = new ByteArrayOutputStream();
    long value = number(bytes[at]);
    for (; (value >>> 7) != 0; value >>>= 7) {
      integer.write((int) value | 0x80);
    }
    integer.write((int) value);
    return splice(bytes, start, end + 1, integer.toByteArray());
  }

  private static byte[] splice(byte[] bytes, int start, int end, byte[] middle) {
    return ByteBuffer.allocate(bytes.length - (end - start) + middle.length)
        .put(bytes, 0, start)
        .put(middle)
        .put(bytes, end, bytes.length - end)
        .array();
  }

  private long number(long near) {
    return switch (random.nextInt(3)) {
      case 0 -> near + random.nextInt(-2, 3);
      case 1 -> EXTREMES[random.nextInt(EXTREMES.length)];
      default -> random.nextLong() >>> random.nextInt(Long.SIZE);
    };
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** A file's batches, in which each column is a {@code long[]} or a {@code byte[]}. */
  private static final class Table {
    final Path file;
    final List<Column> columns;
    final List<Object[]> rows = new ArrayList<>();

    Table(Path file) throws IOException {
      this.file = file;
      ByteBuffer metadata = ByteBuffer.wrap(Files.readAllBytes(file)).position(Long.BYTES).slice();
      Schema schema = (Schema) Message.getRootAsMessage(metadata).header(new Schema());
      columns =
          IntStream.range(0, schema.fieldsLength())
              .mapToObj(schema::fields)
              .map(field -> new Column(field.name(), field.typeType() == Type.Binary))
              .toList();
      for (Batch batch : ArrowStream.read(file).batches()) {
        rows.add(
            columns.stream().map(c -> c.binary() ? batch.bytes(c) : batch.integers(c)).toArray());
      }
    }

    void write() throws IOException {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      out.writeBytes(BatchBuilder.schema(columns));
      for (Object[] row : rows) {
        BatchBuilder batch = new BatchBuilder(row[0] instanceof long[] first ? first.length : 1, 1);
        for (Object column : row) {
          batch =
              column instanceof long[] values
                  ? batch.integers(values)
                  : batch.bytes((byte[]) column);
        }
        out.writeBytes(batch.build());
      }
      Files.write(file, out.toByteArray());
    }
  }
}
