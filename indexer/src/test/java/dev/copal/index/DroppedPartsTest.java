package dev.copal.index;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Stamps;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Extent;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.model.TraceSink;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.EncodedSegment;
import dev.copal.trace.store.Trace;
import dev.copal.writer.TraceAppender;
import dev.copal.writer.encoder.EncoderCompiler;
import dev.copal.writer.encoder.SegmentEncoder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A trace that drops its oldest parts, made up segment by segment and read after each write. */
class DroppedPartsTest {
  private static final long SIZE = 300_000;
  private static final long ADDRESS = 0x10000;
  private static final GuestThread THREAD = new GuestThread(9, 9, 1);

  @TempDir Path directory;

  private final Random random = new Random(1);
  private final byte[] constant = bytes(40_000);
  private final SegmentEncoder<?> encoder =
      new SegmentEncoder<>(new EncoderCompiler(), null, SegmentSummarizer.none());
  private final Map<Long, byte[]> changingAt = new HashMap<>();
  private TraceAppender appender;
  private long time = 1;

  @Test
  void itOpensAfterEveryWriteAndNeverOutgrowsItsSize() throws IOException {
    start();
    for (int i = 0; i < 35; i++) {
      if (appender.wantsOpening()) {
        open(true);
      }
      append();
      check();
    }
    appender.close("");
    check();
    assertThat(Trace.open(directory).manifest().extent().firstPart()).isGreaterThan(2);
  }

  /**
   * A kill can come after the manifest has disowned a part, and after any of its files has gone.
   */
  @Test
  void aHalfDroppedPartIsIgnored() throws IOException {
    start();
    while (Trace.open(directory).manifest().extent().firstPart() == 0) {
      if (appender.wantsOpening()) {
        open(true);
      }
      append();
    }
    Path dropped = Files.createDirectories(directory.resolve("parts/00000000"));
    Files.writeString(dropped.resolve("journal.arrows"), "what is left of it");
    Files.write(directory.resolve("copal-trace.new"), new byte[7]);
    check();
  }

  /** Hours of recording take the clock past what a look-up can count from zero. */
  @Test
  void lookUpsWorkAtVeryLargeTimes() throws IOException {
    start();
    EncodedSegment filler = kernelStep(1);
    while (time < Stamps.MOST_TICKS || Trace.open(directory).firstTime() < time - 100) {
      if (appender.wantsOpening()) {
        open(false);
      }
      if (time < Stamps.MOST_TICKS) {
        append(filler, Timeline.MOST_TICKS - 1);
      } else {
        append();
      }
    }
    Recording recording = Recording.open(directory, Progress.NONE);
    Access last = recording.memory().lastWrite(1, ADDRESS + constant.length, 1, time);
    assertThat(last.time()).isEqualTo(time - 1).isGreaterThan(Stamps.MOST_TICKS);
  }

  private void start() throws IOException {
    appender = new TraceAppender(directory, new Setup(64), new Extent("a test", SIZE));
    open(false);
    append();
  }

  /** Each opening has some memory that never changes, and some that does. */
  private void open(boolean checking) throws IOException {
    byte[] changing = bytes(9000);
    changingAt.put(time, changing);
    int source = changingAt.size();
    long end = ADDRESS + 16 * Mapping.PAGE_SIZE;
    List<Timed> state =
        Stream.of(
                new Change.ProcessFound(0, "test", List.of()),
                new Change.ThreadFound(0),
                new Change.Mapped(new Mapping(ADDRESS, end, Mapping.READ, false, 0, 0, "")),
                new Change.Restored(ADDRESS, end, source))
            .map(change -> new Timed(0, THREAD, 0, change))
            .toList();
    List<TraceAppender.Prepared> writes =
        List.of(
            () -> appender.beginOpening(Set.of()),
            appender.prepare(TraceSink.Holding.MEMORY, source, ADDRESS, constant),
            appender.prepare(TraceSink.Holding.MEMORY, source, ADDRESS + constant.length, changing),
            () -> appender.endOpening(state));
    for (TraceAppender.Prepared write : writes) {
      write.append();
      if (checking) {
        check();
      }
    }
  }

  private EncodedSegment kernelStep(int bytes) {
    RawSegment raw = new RawSegment();
    raw.add(new Event.Switch(THREAD));
    raw.add(
        new Event.KernelStep(
            0, List.of(new Change.MemoryWrite(ADDRESS + constant.length, bytes(bytes)))));
    return encoder.encode(raw).segment();
  }

  private void append() throws IOException {
    append(kernelStep(9000), 1);
  }

  /** A step can claim to take longer than a tick, as long as it is dropped unread. */
  private void append(EncodedSegment s, int ticks) throws IOException {
    appender.append(
        new EncodedSegment(
            s.batch(), ticks, 0, s.threads(), s.blocks(), s.history(), s.syscalls(), null, false));
    time += ticks;
  }

  private void check() throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      assertThat(files.mapToLong(file -> Disk.spaceFor(file.toFile().length())).sum())
          .isLessThanOrEqualTo(SIZE);
    }
    Recording recording = Recording.open(directory, Progress.NONE);
    long first = recording.firstTime();
    assertThat(recording.endTime()).isEqualTo(time);
    assertThat(recording.memory().read(1, ADDRESS, constant.length, first).bytes())
        .isEqualTo(constant);
    assertThat(recording.memory().read(1, ADDRESS + constant.length, 9000, first).bytes())
        .isEqualTo(changingAt.get(first));
    Disk.delete(directory.resolve(Trace.INDEX));
  }

  private byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    random.nextBytes(bytes);
    return bytes;
  }
}
