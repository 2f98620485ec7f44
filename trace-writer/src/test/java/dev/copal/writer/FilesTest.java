package dev.copal.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.store.Contents;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Journal;
import dev.copal.trace.store.Manifest;
import dev.copal.trace.store.Trace;
import dev.copal.trace.store.arrow.ArrowStream;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A trace's files, as another reader sees them and when they are damaged. */
class FilesTest {
  private static final List<String> STREAMS =
      List.of(Journal.FILE, Contents.FILE, "segments/00000000.arrows", "segments/00000001.arrows");

  @TempDir Path directory;
  private final Random random = new Random(1);

  @BeforeEach
  void write() throws IOException {
    Samples.store(
        directory,
        List.of(new RandomSegment(random, 0, 40).raw, new RandomSegment(random, 20, 40).raw));
  }

  @Test
  void arrowsOwnReaderReadsTheSameValues() throws IOException {
    Path tall = directory.resolve("tall.arrows");
    Files.write(tall, BatchBuilder.schema(List.of(Column.integers("n"))));
    for (int rows : new int[] {0, 3, 5000}) {
      byte[] batch =
          new BatchBuilder(rows, 1).integers(LongStream.range(-1, rows).toArray()).build();
      Files.write(tall, batch, StandardOpenOption.APPEND);
    }
    compareReaders(tall);
    for (String name : STREAMS) {
      compareReaders(directory.resolve(name));
    }
  }

  @Test
  void aFlippedBitOrACutGivesAnErrorThatNamesTheFile() throws IOException {
    for (String name : STREAMS) {
      damageEverywhere(directory.resolve(name));
    }
    damageEverywhere(directory.resolve(Manifest.FILE));
    readAll();
  }

  @Test
  void aSegmentInAnothersPlaceIsRefused() throws IOException {
    Path second = directory.resolve(STREAMS.get(3));
    Files.copy(directory.resolve(STREAMS.get(2)), second, StandardCopyOption.REPLACE_EXISTING);
    assertRefused(second, "a copy");
    Files.delete(second);
    assertRefused(second, "missing");
  }

  @Test
  void aTraceThatWasNeverClosedOpensUpToItsLastWholeSegment() throws IOException {
    new Manifest(1, new Setup(64), Manifest.STILL_OPEN, Manifest.STILL_OPEN, "killed")
        .write(directory);
    byte[] journal = Files.readAllBytes(directory.resolve(Journal.FILE));
    Files.write(directory.resolve(Journal.FILE), Arrays.copyOf(journal, journal.length - 9));
    assertThat(readAll().segments()).hasSize(1);
  }

  @Test
  void aDamagedLengthDoesNotPassForTheEndOfATraceThatWasNeverClosed() throws IOException {
    new Manifest(1, new Setup(64), Manifest.STILL_OPEN, Manifest.STILL_OPEN, "killed")
        .write(directory);
    Path file = directory.resolve(Journal.FILE);
    byte[] whole = Files.readAllBytes(file);
    for (int bit = 0; bit < 80 * Byte.SIZE; bit++) {
      byte[] flipped = whole.clone();
      flipped[Journal.SCHEMA.length + bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
      Files.write(file, flipped);
      assertRefused(file, "a flip of bit " + bit);
    }
  }

  @Test
  void aJournalThatWouldFillTheHeapIsRefusedBeforeItIsUnpacked() throws IOException {
    new Manifest(1, new Setup(64), Manifest.STILL_OPEN, Manifest.STILL_OPEN, "killed")
        .write(directory);
    Path file = directory.resolve(Journal.FILE);
    byte[] large = new byte[1 << 24];
    List<Column> columns =
        List.of(Journal.THREADS, Journal.DIRECTORY, Journal.BLOCKS, Journal.HISTORY);
    for (Column swollen : columns) {
      BatchBuilder builder = new BatchBuilder(1, 1);
      for (int i = 0; i < 6; i++) {
        builder.integers(0);
      }
      for (Column column : columns) {
        builder.bytes(
            column.equals(swollen) ? large : new byte[column.equals(Journal.THREADS) ? 3 : 0]);
      }
      byte[] row = builder.bytes(new byte[0]).build();
      Files.delete(file);
      try (OutputStream out = Disk.create(file, Journal.SCHEMA)) {
        for (long left = Runtime.getRuntime().maxMemory(); left > 0; left -= large.length) {
          out.write(row);
        }
      }

      assertThatThrownBy(
              () -> {
                Trace trace = Trace.open(directory);
                trace.blocks();
                trace.history();
              },
              swollen.name())
          .hasMessageStartingWith(file + " unpacks to more than a heap of");
    }
  }

  @Test
  void aStartOnAFullDiskLeavesTheDirectoryEmpty() throws IOException {
    Path fresh = Files.createDirectory(directory.resolve("fresh"));
    Files.createSymbolicLink(fresh.resolve(Manifest.SPARE), Path.of("/dev/full"));

    assertThatThrownBy(() -> new TraceAppender(fresh, new Setup(64)))
        .isInstanceOf(IOException.class);
    assertThat(fresh).isEmptyDirectory();
  }

  @Test
  void aNewerVersionIsRefusedByName() throws IOException {
    new Manifest(3, new Setup(64), 2, 1, "").write(directory);
    assertThatThrownBy(this::readAll).hasMessageContaining("has format version 3");
  }

  @Test
  void aLargeFileThatShrinksWhileItIsReadIsNamed() throws IOException {
    Path large = directory.resolve("large.arrows");
    Column column = Column.bytes("noise");
    byte[] noise = new byte[9 << 20];
    random.nextBytes(noise);
    Disk.write(
        large, BatchBuilder.schema(List.of(column)), new BatchBuilder(1, 1).bytes(noise).build());
    Batch batch = Disk.onlyBatch(large);
    assertThat(Arrays.mismatch(batch.bytes(column), noise)).isEqualTo(-1);
    assertThatThrownBy(() -> batch.bytes(column, 1 << 20)).hasMessageContaining("too large");

    Files.write(large, new byte[5000]);

    assertThatThrownBy(() -> batch.bytes(column))
        .hasMessage(large + " was cut short while it was being read");
  }

  /** Compiled recipes check no bounds, and trust the room that each step is said to need. */
  @Test
  void aRecipeThatCouldOverrunItsBuffersIsRefused() {
    long masked = RecipeStep.of(RecipeStep.READ_MASKED, 0, 0, 0, 4, Long.SIZE);
    long load = RecipeStep.of(RecipeStep.LOAD, RecipeStep.SLOT_LIMIT - 1, 0, 0, 0, Long.SIZE);
    for (long step :
        new long[] {
          RecipeStep.withSize(masked, 8),
          RecipeStep.withSize(load, 9),
          RecipeStep.withInstruction(RecipeStep.SUM, 1)
        }) {
      Block block = Samples.block(1, 1, Block.Exit.JUMP, 2, step, 0);
      assertThatThrownBy(() -> block.recipe(true)).hasMessageContaining("an unknown step");
    }
  }

  /** Every byte of the first messages, whose framing is read before any checksum, then a sample. */
  private void damageEverywhere(Path file) throws IOException {
    byte[] whole = Files.readAllBytes(file);
    for (int at = 0; at < whole.length; at += at < 1200 ? 1 : 1 + random.nextInt(20)) {
      byte[] flipped = whole.clone();
      flipped[at] ^= (byte) (1 << random.nextInt(Byte.SIZE));
      Files.write(file, flipped);
      assertRefused(file, "a flip at " + at);
      if (at % Long.BYTES == 0 || random.nextInt(10) == 0) {
        Files.write(file, Arrays.copyOf(whole, at));
        assertRefused(file, "a cut at " + at);
      }
    }
    Files.write(file, whole);
  }

  private void assertRefused(Path file, String harm) {
    assertThatThrownBy(this::readAll, "%s of %s", harm, file)
        .isInstanceOf(TraceException.class)
        .hasMessageContaining(file.toString());
  }

  private Trace readAll() {
    Trace trace = Trace.open(directory);
    trace.contents();
    trace.segments().forEach(info -> trace.segment(info.number()));
    return trace;
  }

  private static void compareReaders(Path file) throws IOException {
    Iterator<Batch> ours = ArrowStream.read(file).batches().iterator();
    assertThat(ours).hasNext();
    try (RootAllocator allocator = new RootAllocator();
        ArrowStreamReader reader =
            new ArrowStreamReader(
                Files.newInputStream(file), allocator, CommonsCompressionFactory.INSTANCE)) {
      while (reader.loadNextBatch()) {
        Batch batch = ours.next();
        for (FieldVector vector : reader.getVectorSchemaRoot().getFieldVectors()) {
          if (vector instanceof BigIntVector integers) {
            long[] values = new long[vector.getValueCount()];
            Arrays.setAll(values, integers::get);
            assertThat(values).isEqualTo(batch.integers(Column.integers(vector.getName())));
          } else {
            assertThat(vector.getObject(0)).isEqualTo(batch.bytes(Column.bytes(vector.getName())));
          }
        }
      }
    }
    assertThat(ours).isExhausted();
  }
}
