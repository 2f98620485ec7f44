package dev.copal.trace.store;

import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.arrow.ArrowStream;
import dev.copal.trace.store.arrow.Batch;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** What the readers and writers of a trace's files share. */
public final class Disk {
  public static final int BLOCK = 4096;

  private Disk() {}

  /** The space that a file of some length takes. */
  public static long spaceFor(long bytes) {
    return Math.ceilDiv(bytes, BLOCK) * BLOCK;
  }

  /** Deletes a file or a whole directory, if it is there. Links are not followed. */
  public static void delete(Path entry) throws IOException {
    if (Files.exists(entry, LinkOption.NOFOLLOW_LINKS)) {
      List<Path> deepestFirst;
      try (Stream<Path> tree = Files.walk(entry)) {
        deepestFirst = tree.sorted(Comparator.reverseOrder()).toList();
      }
      for (Path path : deepestFirst) {
        Files.delete(path);
      }
    }
  }

  /** Refuses a directory of a trace that could lead outside it. */
  static void refuseLink(Path directory) {
    if (Files.isSymbolicLink(directory)) {
      throw new TraceException(directory + " is a symbolic link, which a trace may not hold");
    }
  }

  public static OutputStream create(Path file, byte[] schema) throws IOException {
    OutputStream out = Files.newOutputStream(file, StandardOpenOption.CREATE_NEW);
    try {
      out.write(schema);
    } catch (IOException e) {
      out.close();
      throw e;
    }
    return out;
  }

  public static void write(Path file, byte[] schema, byte[] batch) throws IOException {
    try (OutputStream out = create(file, schema)) {
      out.write(batch);
    }
  }

  public static Batch onlyBatch(Path file) {
    ArrowStream stream = ArrowStream.read(file);
    if (!stream.whole() || stream.batches().size() != 1) {
      throw TraceException.damaged(file, "it is cut short");
    }
    return stream.batches().getFirst();
  }
}
