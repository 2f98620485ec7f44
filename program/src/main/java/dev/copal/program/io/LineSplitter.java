package dev.copal.program.io;

import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Memory;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Cuts each process's two streams into lines, and times each by the last store to its end. */
final class LineSplitter {
  private record StreamId(int pid, int descriptor) {}

  private static final class Stream {
    final ByteArrayOutputStream unfinished = new ByteArrayOutputStream();
    long time;
    int tid;
    @Nullable Write previous;
  }

  private final Memory memory;
  private final Map<StreamId, Stream> streams = new LinkedHashMap<>();
  private final List<Line> lines = new ArrayList<>();

  LineSplitter(Memory memory) {
    this.memory = memory;
  }

  void add(Write write, byte[] bytes) {
    StreamId key = new StreamId(write.thread().pid(), write.descriptor());
    Stream stream = streams.computeIfAbsent(key, _ -> new Stream());
    int pieceStart = 0;
    for (Write.Piece piece : write.pieces()) {
      int start = pieceStart;
      int pieceEnd = pieceStart + piece.size();
      for (int at = start; at < pieceEnd; at++) {
        boolean newline = bytes[at] == '\n';
        if (newline || at == pieceEnd - 1) {
          stream.unfinished.write(bytes, start, (newline ? at : pieceEnd) - start);
          time(stream, write, piece.address() + start - pieceStart, at + 1 - start);
          start = at + 1;
        }
        if (newline) {
          endLine(key, stream);
        }
      }
      pieceStart = pieceEnd;
    }
    stream.previous = write;
  }

  List<Line> finish() {
    streams.forEach(
        (key, stream) -> {
          if (stream.unfinished.size() > 0) {
            endLine(key, stream);
          }
        });
    return lines;
  }

  /** Constant text, and a buffer that is sent again unchanged, are timed by their system call. */
  private void time(Stream stream, Write write, long address, int size) {
    Access store = memory.lastWrite(write.thread().space(), address, size, write.time());
    if (store != null && stream.previous != null && wasSent(store, address, stream.previous)) {
      store = null;
    }
    // One memcpy of several lines may store the last of them first.
    stream.time = Math.max(stream.time, store == null ? write.time() : store.time());
    boolean sameProcess = store != null && store.tick().thread().pid() == write.thread().pid();
    stream.tid = (store != null && sameProcess ? store.tick().thread() : write.thread()).tid();
  }

  private static boolean wasSent(Access store, long address, Write previous) {
    return store.time() < previous.time()
        && previous.pieces().stream()
            .anyMatch(
                piece -> address >= piece.address() && address - piece.address() < piece.size());
  }

  private void endLine(StreamId key, Stream stream) {
    byte[] text = stream.unfinished.toByteArray();
    lines.add(new Line(stream.time, key.pid(), stream.tid, key.descriptor(), text));
    stream.unfinished.reset();
  }
}
