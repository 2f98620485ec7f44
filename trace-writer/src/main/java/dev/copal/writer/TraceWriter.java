package dev.copal.writer;

import dev.copal.base.Lazy;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.FunctionMap;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.model.TraceSink;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.EncodedSegment;
import dev.copal.writer.encoder.EncoderCompiler;
import dev.copal.writer.encoder.LightEncoder;
import dev.copal.writer.encoder.SegmentEncoder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The sink that writes a trace.
 *
 * @param <S> what each segment is summarized to while it is encoded
 */
public final class TraceWriter<S> implements TraceSink {

  /**
   * Even if nothing compresses, a segment and all that are in flight are this share of the size.
   */
  private static final int SEGMENTS_IN_SIZE = 16;

  private static final int IN_FLIGHT_IN_SIZE = 6;

  /** About what a segment takes while it is being copied. */
  private static final int COPY_BYTES = 4 << 20;

  private static final int SMALLEST_SEGMENT = 32 << 10;

  private final Path directory;
  private final Bounds<S> bounds;
  private final TraceAppender appender;
  private final OrderedPipeline pipeline;
  private final Supplier<SegmentEncoder<S>> encoders;
  private final BiConsumer<SegmentInfo, S> summaries;
  private final Queue<SegmentEncoder<S>> idleEncoders = new ConcurrentLinkedQueue<>();
  private final Queue<RawSegment> emptySegments = new ConcurrentLinkedQueue<>();
  private final AtomicLong instructions = new AtomicLong();

  private volatile boolean full;
  private volatile boolean failed;
  private volatile boolean openingDue;
  private volatile boolean openingUnderWay;
  private boolean overrunTold;
  private String closedBy = "";

  /**
   * Starts a trace in an empty directory.
   *
   * @param summaries gets each segment's summary, in order, once the segment is on disk
   */
  public TraceWriter(
      Path directory,
      Setup setup,
      int threads,
      Supplier<SegmentSummarizer<S>> summarizers,
      BiConsumer<SegmentInfo, S> summaries) {
    this(directory, setup, threads, summarizers, summaries, null, Bounds.none());
  }

  /** Likewise within bounds. With {@code functions}, the summaries get the transfers of control. */
  public TraceWriter(
      Path directory,
      Setup setup,
      int threads,
      Supplier<SegmentSummarizer<S>> summarizers,
      BiConsumer<SegmentInfo, S> summaries,
      @Nullable FunctionMap functions,
      Bounds<S> bounds) {
    this.directory = directory;
    this.bounds = bounds;
    Supplier<EncoderCompiler> compiler = new Lazy<>(EncoderCompiler::new);
    encoders = () -> new SegmentEncoder<>(compiler.get(), functions, summarizers.get());
    this.summaries = summaries;
    try {
      appender = new TraceAppender(directory, setup, bounds.extent(), bounds.shared());
    } catch (IOException e) {
      throw explain(e);
    }
    pipeline = new OrderedPipeline(threads, bounds.size() / IN_FLIGHT_IN_SIZE, this::fail);
  }

  @Override
  public RawSegment take() {
    RawSegment reused = emptySegments.poll();
    return reused != null ? reused : new RawSegment();
  }

  @Override
  public void submit(RawSegment segment) {
    start(segment.bytes(), () -> segment.light ? encodeLight(segment) : encode(segment));
  }

  /** Adds a segment of another trace, which nobody is given a summary of. */
  public void copy(Supplier<EncodedSegment> source) {
    start(
        COPY_BYTES,
        () -> {
          EncodedSegment segment = source.get();
          return () -> append(segment, 0, _ -> {});
        });
  }

  /** Sets the time at which a trace that begins with an opening starts, before anything else. */
  public void startAt(long time, long instructionsBefore) {
    appender.skipTo(time, instructionsBefore);
  }

  @Override
  public void store(Holding holding, int object, long offset, byte[] bytes) {
    start(bytes.length, () -> appender.prepare(holding, object, offset, bytes)::append);
  }

  @Override
  public void storeLent(int object, long offset, byte[] bytes, Runnable giveBack) {
    start(
        bytes.length,
        () -> {
          TraceAppender.Prepared prepared = appender.prepare(Holding.MEMORY, object, offset, bytes);
          return () -> {
            prepared.append();
            giveBack.run();
          };
        });
  }

  @Override
  public int largestSegment() {
    return Math.clamp(bounds.size() / SEGMENTS_IN_SIZE, SMALLEST_SEGMENT, Integer.MAX_VALUE);
  }

  @Override
  public boolean hasParts() {
    return appender.hasParts();
  }

  @Override
  public boolean wantsOpening() {
    return !openingUnderWay && openingDue;
  }

  @Override
  public void beginOpening(Set<Integer> unchangedObjects) {
    openingUnderWay = true;
    start(0, () -> () -> appender.beginOpening(unchangedObjects));
  }

  @Override
  public void endOpening(List<Timed> state) {
    start(
        0,
        () ->
            () -> {
              appender.endOpening(state);
              openingDue = false;
              openingUnderWay = false;
            });
  }

  @Override
  public boolean isClosed() {
    return full || failed;
  }

  /** Whether the trace is cut short, as its warnings have been told. */
  public boolean hasFailed() {
    return failed;
  }

  /** Once it is finished: what ended the recording as asked, or empty. */
  public String closedBy() {
    return closedBy;
  }

  /** How many instructions are on disk so far. */
  public long instructions() {
    return instructions.get();
  }

  /**
   * Writes what is left and closes the trace. If writing failed, the trace says so and this throws.
   *
   * @param cutShort what ended the recording before the program had run its course, or empty
   */
  public void finish(String cutShort) {
    finish(cutShort, "");
  }

  /** Likewise. {@code closer} is what ended the recording as asked, unless its size did first. */
  public void finish(String cutShort, String closer) {
    Throwable failure = pipeline.finish();
    if (failure != null) {
      throw explain(failure);
    }
    closedBy = full ? "its size limit" : closer;
    appender.closedBy(closedBy);
    try {
      appender.close(cutShort);
    } catch (IOException e) {
      throw explain(e);
    }
  }

  /** Adds to a finished trace how the program ended afterwards, if there is room to. */
  public void noteExit(Change.ProcessExit exit) {
    try {
      appender.noteExit(exit);
    } catch (IOException _) {
      // The trace is whole without it.
    }
  }

  /** The program may run on for hours, so neither the trace nor the user waits for its end. */
  private void fail(Throwable failure) {
    String why = String.valueOf(explain(failure).getMessage());
    failed = true;
    try {
      appender.abandon(why);
    } catch (IOException _) {
      // The manifest still says that the trace was never closed.
    }
    bounds.warnings().accept(why + "; recording has stopped, and the program runs on");
  }

  private void start(long bytes, Supplier<OrderedPipeline.Commit> work) {
    if (!isClosed()) {
      pipeline.start(bytes, work);
    }
  }

  private OrderedPipeline.Commit encode(RawSegment raw) {
    SegmentEncoder<S> idle = idleEncoders.poll();
    SegmentEncoder<S> encoder = idle != null ? idle : encoders.get();
    SegmentEncoder.Encoded<S> encoded = encoder.encode(raw);
    idleEncoders.add(encoder);
    raw.clear();
    emptySegments.add(raw);
    return () -> {
      refuse(encoded.segment().mismatch());
      append(
          encoded.segment(),
          bounds.indexBytes().applyAsLong(encoded.summary()),
          info -> summaries.accept(info, encoded.summary()));
    };
  }

  private OrderedPipeline.Commit encodeLight(RawSegment raw) {
    EncodedSegment encoded = LightEncoder.encode(raw);
    raw.clear();
    emptySegments.add(raw);
    return () -> append(encoded, 0, _ -> {});
  }

  /** The first segment is always kept, so that the trace has something to show. */
  private void append(EncodedSegment encoded, long indexBytes, Consumer<SegmentInfo> appended)
      throws IOException {
    if (full
        || (bounds.mostBytes() != 0
            && instructions.get() > 0
            && appender.bytes() + appender.spaceFor(encoded) + indexBytes > bounds.mostBytes())) {
      full = true;
      return;
    }
    long peak = appender.bytes();
    appended.accept(appender.append(encoded, indexBytes));
    instructions.addAndGet(encoded.instructions());
    openingDue = appender.wantsOpening();
    peak = Math.max(peak, appender.bytes());
    if (peak > bounds.size() && !overrunTold) {
      overrunTold = true;
      bounds
          .warnings()
          .accept(
              "the size given is too small for the program's memory and some history: the trace takes %d kB"
                  .formatted(Math.ceilDiv(peak, 1000)));
    }
  }

  /** A wrong trace is worse than a short one. */
  private void refuse(@Nullable Register mismatch) {
    if (mismatch != null) {
      throw new TraceException(
          "after %d instructions, the recorded history of %s no longer agrees with the CPU"
              .formatted(instructions.get(), mismatch.name()));
    }
  }

  private TraceException explain(Throwable failure) {
    return switch (failure) {
      case TraceException known -> known;
      case IOException e ->
          new TraceException("cannot write " + directory + ": " + e.getMessage(), e);
      default -> new TraceException("cannot encode the trace: " + failure, failure);
    };
  }
}
