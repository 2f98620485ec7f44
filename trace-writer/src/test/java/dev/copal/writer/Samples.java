package dev.copal.writer;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Setup;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.Contents;
import dev.copal.trace.store.Trace;
import dev.copal.writer.encoder.EncoderCompiler;
import dev.copal.writer.encoder.SegmentEncoder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;

/** Random values, and a way to store segments. */
final class Samples {
  static final GuestThread THREAD = new GuestThread(7, 7, 1);

  private Samples() {}

  /** Of any length in bits, and either sign. */
  static long number(Random random) {
    return random.nextLong() >> random.nextInt(Long.SIZE);
  }

  static long[] registers(Random random) {
    return LongStream.generate(() -> number(random)).limit(Register.SLOTS).toArray();
  }

  static byte[] bytes(Random random) {
    byte[] bytes = new byte[random.nextInt(300)];
    random.nextBytes(bytes);
    return bytes;
  }

  static Block block(int id, int instructions, Block.Exit exit, int values, long... steps) {
    byte[] lengths = new byte[instructions];
    Arrays.fill(lengths, (byte) 1);
    Block.Origin origin = new Block.Origin(0x1000L * id, 1, 64L * id);
    return new Block(id, origin, new byte[instructions], lengths, exit, 1 + values, steps);
  }

  /** Writes a whole trace, with one chunk of contents. */
  static Trace store(Path directory, List<RawSegment> segments) throws IOException {
    TraceAppender appender = new TraceAppender(directory, new Setup(64));
    appender.appendChunk(Contents.pack(1, 0, new byte[500]));
    var encoder = new SegmentEncoder<>(new EncoderCompiler(), null, SegmentSummarizer.none());
    for (RawSegment segment : segments) {
      appender.append(encoder.encode(segment).segment());
    }
    appender.close("");
    return Trace.open(directory);
  }
}
