package dev.copal.trace.store;

import dev.copal.trace.model.Timed;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The state of a run where a trace, or a part of one, begins in the middle of it. It takes no tick:
 * its changes have the time before the first. The first segment starts with every thread's
 * registers.
 *
 * @param instructionsBefore how many were recorded earlier
 * @param state processes, threads, objects, mappings and memory, and the system calls under way
 */
public record Opening(long instructionsBefore, List<Timed> state) {
  static final Opening NONE = new Opening(0, List.of());
  public static final String FILE = "opening.arrows";

  private static final Column START_TIME = Column.integers("start_time");
  private static final Column INSTRUCTIONS = Column.integers("instructions_before");
  private static final Column STATE = Column.bytes("state");
  public static final byte[] SCHEMA = BatchBuilder.schema(List.of(START_TIME, INSTRUCTIONS, STATE));

  private static final int COMPRESSION_LEVEL = 3;

  public byte[] pack(long startTime) {
    ByteWriter out = new ByteWriter();
    for (Timed timed : state) {
      ChangeCodec.writeThread(out, timed.thread());
      out.signed(timed.pc());
      ChangeCodec.write(out, timed.change());
    }
    return new BatchBuilder(1, COMPRESSION_LEVEL)
        .integers(startTime)
        .integers(instructionsBefore)
        .bytes(out.toArray())
        .build();
  }

  static Opening read(Path file, long startTime) {
    Batch row = Disk.onlyBatch(file);
    if (row.integer(START_TIME) != startTime) {
      throw TraceException.damaged(file, "it is not the opening of the journal's first segment");
    }
    try {
      List<Timed> state = new ArrayList<>();
      for (ByteReader in = new ByteReader(row.bytes(STATE)); in.hasMore(); ) {
        state.add(
            new Timed(
                startTime - 1, ChangeCodec.readThread(in), in.signed(), ChangeCodec.read(in)));
      }
      return new Opening(row.integer(INSTRUCTIONS), List.copyOf(state));
    } catch (RuntimeException e) {
      throw TraceException.damaged(file, e);
    }
  }
}
