package dev.copal.writer;

import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Piece;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The contents of a window that shares them with others: a list of pieces, each a chunk file. */
final class LinkedContents implements AutoCloseable {
  private final Path trace;
  private final SharedChunks shared;
  private final OutputStream pieces;
  private final List<Piece> unlisted = new ArrayList<>();
  private int listed;

  LinkedContents(Path trace, SharedChunks shared) throws IOException {
    this.trace = trace;
    this.shared = shared;
    shared.begin(trace);
    Files.createDirectory(trace.resolve(Piece.CHUNKS));
    pieces = Disk.create(trace.resolve(Piece.FILE), Piece.SCHEMA);
  }

  /** For any thread. Gives what adds the contents, and returns the space that they take. */
  Addition prepare(int object, long offset, byte[] bytes) {
    ChunkFiles.Key key = ChunkFiles.Key.of(bytes, true);
    byte[] packed = shared.has(key) ? null : Piece.packChunk(bytes);
    return () -> {
      long number = (long) listed + unlisted.size();
      Path file = Piece.chunkFile(trace, number);
      int checksum = shared.put(file, key, () -> packed != null ? packed : Piece.packChunk(bytes));
      unlisted.add(new Piece(object, offset, number, checksum, false));
      return Disk.spaceFor(Files.size(file));
    };
  }

  /** The part of adding contents that has to be done in order. */
  interface Addition {
    long add() throws IOException;
  }

  /** Must come before a segment that needs them. */
  void listPieces() throws IOException {
    if (!unlisted.isEmpty()) {
      pieces.write(Piece.pack(unlisted));
      listed += unlisted.size();
      unlisted.clear();
    }
  }

  int pieces() {
    return listed;
  }

  @Override
  public void close() throws IOException {
    pieces.close();
  }
}
