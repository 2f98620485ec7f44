package dev.copal.diagnosis.diff;

import dev.copal.base.ByteString;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.index.scan.Pass;
import dev.copal.program.io.Buffers;
import dev.copal.program.io.Write;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Change;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;

/** All that one process wrote to one descriptor, with where each byte was taken from. */
final class WrittenOutput {
  static final int MOST_BYTES = 32 << 20;

  record Key(String process, int descriptor) {
    Key {
      descriptor = Math.min(descriptor, Outcome.OTHER_DESCRIPTORS);
    }
  }

  /** A line without its newline. */
  record Line(int offset, ByteString text) {}

  private record Chunk(int space, long address, long time) {}

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final TreeMap<Integer, Chunk> chunks = new TreeMap<>();

  /** Whether there was more, or something that the trace does not have. */
  boolean partial;

  static Map<Key, WrittenOutput> of(Run run, Runnable onSegment) {
    Map<Key, WrittenOutput> all = new LinkedHashMap<>();
    Buffers buffers = new Buffers(run.recording.memory());
    Consumer<SystemCall> take =
        call -> {
          Change.SyscallReturn exit = call.exit();
          int descriptor = Buffers.destination(call);
          String process =
              run.names.get(run.recording.processes().thread(call.thread().pid(), call.time()));
          if (descriptor >= 0 && exit != null && exit.result() > 0 && process != null) {
            all.computeIfAbsent(new Key(process, descriptor), _ -> new WrittenOutput())
                .add(run, call, buffers.of(call, exit.result()));
          }
        };
    run.recording
        .scan()
        .run(
            (_, _) -> onSegment.run(),
            Pass.of(
                segment -> run.recording.systemCalls().enteredIn(segment.number()),
                calls -> calls.forEach(take)));
    return all;
  }

  private void add(Run run, SystemCall call, List<Write.Piece> pieces) {
    partial |= pieces.isEmpty();
    for (Write.Piece piece : pieces) {
      if (partial) {
        return;
      }
      int space = call.thread().space();
      int size = Math.min(piece.size(), MOST_BYTES - bytes.size());
      MemoryBytes read = run.recording.memory().read(space, piece.address(), size, call.time());
      chunks.put(bytes.size(), new Chunk(space, piece.address(), call.time()));
      bytes.write(read.bytes(), 0, read.knownPrefix());
      partial = read.knownPrefix() < piece.size() || bytes.size() == MOST_BYTES;
    }
  }

  int size() {
    return bytes.size();
  }

  /** With {@code whole}, a last line that has no newline is left out. */
  List<Line> lines(boolean whole) {
    ByteString text = ByteString.of(bytes.toByteArray());
    List<Line> lines = new ArrayList<>();
    for (int start = 0; start < text.size(); ) {
      int end = text.indexOf('\n', start);
      if (end < 0 && whole) {
        break;
      }
      end = end < 0 ? text.size() : end;
      lines.add(new Line(start, text.slice(start, end)));
      start = end + 1;
    }
    return lines;
  }

  /** The byte at an offset, as it was handed to the kernel; the last one if that is beyond. */
  Lead lead(int offset) {
    int inside = Math.min(offset, bytes.size() - 1);
    Map.Entry<Integer, Chunk> entry = Objects.requireNonNull(chunks.floorEntry(inside));
    Chunk chunk = entry.getValue();
    return new Lead(
        new Place.InMemory(chunk.space(), chunk.address() + inside - entry.getKey(), 1),
        chunk.time());
  }
}
