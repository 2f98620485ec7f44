package dev.copal.index.tables;

import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.arrow.BatchBuilder;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;

/**
 * Stores the summaries of a trace's segments, given in order. The index counts only once {@link
 * #finish} has run. Every file appears by a rename, and the same trace always gives the same bytes,
 * so any number of writers and readers can share the directory without a lock.
 *
 * <pre>
 * IndexWriter index = IndexWriter.inTrace(directory);
 * var writer = new TraceWriter&lt;&gt;(directory, setup, threads, Summarizer::new, index);
 * ...
 * writer.finish("");
 * index.finish();
 * </pre>
 */
public final class IndexWriter implements BiConsumer<SegmentInfo, Summary> {
  static final String UNFINISHED = ".unfinished";

  private final Path directory;
  private final LongStream.Builder checksums = LongStream.builder();
  private final LongStream.Builder tableDigests = LongStream.builder();
  private final LongStream.Builder groupDigests = LongStream.builder();
  private GroupTally group = new GroupTally();
  private int segments;
  private boolean directoryMade;
  private boolean hasTransfers;

  IndexWriter(Path directory) {
    this.directory = directory;
  }

  /** A writer for the trace in a directory. It touches nothing until it has something to store. */
  public static IndexWriter inTrace(Path traceDirectory) {
    return new IndexWriter(traceDirectory.resolve(IndexCatalog.DIRECTORY));
  }

  @Override
  public void accept(SegmentInfo info, Summary summary) {
    if (info.number() != segments) {
      throw new IllegalArgumentException("segment " + info.number() + " is out of order");
    }
    checksums.add(info.checksum());
    tableDigests.add(write(IndexCatalog.segmentName(segments), TableFile.SCHEMA, summary.batches));
    group.add(segments, summary);
    if (summary.transfers != null) {
      appendTransfers(summary.transfers);
    }
    if (++segments % GroupTally.SEGMENTS == 0) {
      endGroup();
    }
  }

  public void finish() {
    complete();
  }

  IndexCatalog complete() {
    if (segments % GroupTally.SEGMENTS != 0) {
      endGroup();
    }
    long[] ofGroups = groupDigests.build().toArray();
    long[] groups = new long[segments];
    Arrays.setAll(groups, segment -> ofGroups[segment / GroupTally.SEGMENTS]);
    IndexCatalog catalog = new IndexCatalog(directory, tableDigests.build().toArray(), groups);
    long[] indexed = checksums.build().toArray();
    if (hasTransfers) {
      appendTransfers(TransferFile.seal(indexed));
    }
    write(IndexCatalog.FILE, IndexCatalog.SCHEMA, List.of(catalog.pack(indexed)));
    return catalog;
  }

  /** Only the recorder writes this file, and it counts only with its last batch. */
  private void appendTransfers(byte[] batch) {
    Path file = directory.resolve(TransferFile.FILE);
    try {
      if (hasTransfers) {
        Files.write(file, batch, StandardOpenOption.APPEND);
      } else {
        Disk.write(file, TransferFile.SCHEMA, batch);
      }
      hasTransfers = true;
    } catch (IOException e) {
      throw new TraceException("cannot write " + directory + ": " + reason(e), e);
    }
  }

  private void endGroup() {
    groupDigests.add(write(IndexCatalog.groupName(segments - 1), TableFile.SCHEMA, group.pack()));
    group = new GroupTally();
  }

  /** Returns the file's digest. */
  private long write(String name, byte[] schema, List<byte[]> batches) {
    long unique = ThreadLocalRandom.current().nextLong();
    Path fresh = directory.resolve(Long.toHexString(unique) + UNFINISHED);
    long digest = 0;
    try {
      makeDirectory();
      try (OutputStream out =
          new BufferedOutputStream(Files.newOutputStream(fresh, StandardOpenOption.CREATE_NEW))) {
        out.write(schema);
        for (byte[] batch : batches) {
          out.write(batch);
          digest = TableFile.fold(digest, BatchBuilder.checksumOf(batch));
        }
      }
      Files.move(fresh, directory.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      if (directoryMade) {
        fresh.toFile().delete();
      }
      throw new TraceException("cannot write " + directory + ": " + reason(e), e);
    }
    return digest;
  }

  private static String reason(IOException failure) {
    return switch (failure) {
      case AccessDeniedException _ -> "permission denied";
      case FileAlreadyExistsException _ -> "it is not a directory";
      default -> String.valueOf(failure.getMessage());
    };
  }

  private void makeDirectory() throws IOException {
    try {
      if (!directoryMade) {
        Files.createDirectory(directory);
      }
    } catch (FileAlreadyExistsException e) {
      // A link could lead outside the trace.
      if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
        throw e;
      }
    }
    directoryMade = true;
  }
}
