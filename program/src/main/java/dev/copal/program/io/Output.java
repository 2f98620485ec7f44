package dev.copal.program.io;

import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.MemoryBytes;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The writes to standard output and standard error. Thread-safe. */
public final class Output {
  private static final int STANDARD_OUTPUT = 1;
  private static final int STANDARD_ERROR = 2;

  private final Recording recording;

  public Output(Recording recording) {
    this.recording = recording;
  }

  /** Those that were entered in a segment, in order. */
  public List<Write> writesIn(int segment) {
    List<Write> writes = new ArrayList<>();
    for (SystemCall call : recording.systemCalls().enteredIn(segment)) {
      int descriptor = Buffers.destination(call);
      long result = call.exit() == null ? 0 : call.exit().result();
      if ((descriptor == STANDARD_OUTPUT || descriptor == STANDARD_ERROR) && result > 0) {
        List<Write.Piece> pieces = new Buffers(recording.memory()).of(call, result);
        long size = pieces.isEmpty() ? result : pieces.stream().mapToLong(Write.Piece::size).sum();
        writes.add(new Write(call.time(), call.thread(), descriptor, size, pieces));
      }
    }
    return writes;
  }

  /** Null if the trace does not have them all. */
  public byte @Nullable [] bytes(Write write) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (Write.Piece piece : write.pieces()) {
      MemoryBytes memory =
          recording
              .memory()
              .read(write.thread().space(), piece.address(), piece.size(), write.time());
      if (!memory.allKnown()) {
        return null;
      }
      all.writeBytes(memory.bytes());
    }
    return write.pieces().isEmpty() ? null : all.toByteArray();
  }

  /** Every line, in the order in which their ends were written out. This reads all the output. */
  public List<Line> lines() {
    LineSplitter splitter = new LineSplitter(recording.memory());
    for (int segment = 0; segment < recording.trace().segments().size(); segment++) {
      for (Write write : writesIn(segment)) {
        byte[] bytes = bytes(write);
        if (bytes != null) {
          splitter.add(write, bytes);
        }
      }
    }
    return splitter.finish();
  }
}
