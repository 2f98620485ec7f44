package dev.copal.program.io;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.scan.Pass;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A program's output, in two senses. What it <i>writes</i> is all that goes to descriptors 1 and 2,
 * wherever those lead. What it <i>prints</i> is all that reaches the recorded command's standard
 * output and error, through whatever descriptor. Thread-safe.
 */
public final class Output {
  private final Recording recording;
  private final OpenDescriptors descriptors;

  public Output(Recording recording, OpenDescriptors descriptors) {
    this.recording = recording;
    this.descriptors = descriptors;
  }

  /** The writes to descriptors 1 and 2 that were entered in a segment, in order. */
  public List<Write> writesIn(int segment) {
    return select(segment, Buffers::destination);
  }

  /**
   * Likewise what was printed. Each has its {@link StandardStream}'s descriptor. If the trace
   * cannot tell the streams, these are the {@link #writesIn} it.
   */
  public List<Write> printedIn(int segment) {
    return descriptors.knowsStreams() ? select(segment, this::streamOf) : writesIn(segment);
  }

  /** Null if the trace does not have them all. */
  public byte @Nullable [] bytes(Write write) {
    return write.pieces().isEmpty()
        ? null
        : Buffers.contents(
            recording.memory(), write.thread().space(), write.pieces(), write.time());
  }

  /** Every line, in the order in which their ends were written out. This reads all the output. */
  public List<Line> lines() {
    return split(this::writesIn);
  }

  /** Likewise for what was printed. */
  public List<Line> printedLines() {
    return split(this::printedIn);
  }

  private int streamOf(SystemCall call) {
    int descriptor = Buffers.destination(call);
    DescriptorLife life = descriptor < 0 ? null : descriptors.usedBy(call, descriptor);
    StandardStream stream = life == null ? null : life.stream();
    return stream == null ? -1 : stream.descriptor();
  }

  private List<Write> select(int segment, ToIntFunction<SystemCall> descriptorOf) {
    List<Write> writes = new ArrayList<>();
    for (SystemCall call : recording.systemCalls().enteredIn(segment)) {
      long result = SystemCallFacts.resultOf(call);
      int descriptor = result > 0 ? descriptorOf.applyAsInt(call) : -1;
      if (descriptor == StandardStream.STDOUT.descriptor()
          || descriptor == StandardStream.STDERR.descriptor()) {
        List<Write.Piece> pieces = new Buffers(recording.memory()).of(call, result);
        long size = pieces.isEmpty() ? result : pieces.stream().mapToLong(Write.Piece::size).sum();
        writes.add(new Write(call.time(), call.thread(), descriptor, size, pieces));
      }
    }
    return writes;
  }

  private List<Line> split(IntFunction<List<Write>> writesOfSegment) {
    LineSplitter splitter = new LineSplitter(recording.memory());
    recording
        .scan()
        .run(
            Progress.NONE,
            Pass.of(
                segment -> writesOfSegment.apply(segment.number()),
                writes -> {
                  for (Write write : writes) {
                    byte[] bytes = bytes(write);
                    if (bytes != null) {
                      splitter.add(write, bytes);
                    }
                  }
                }));
    return splitter.finish();
  }
}
