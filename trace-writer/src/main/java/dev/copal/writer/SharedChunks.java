package dev.copal.writer;

import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Piece;
import dev.copal.trace.store.arrow.BatchBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * The chunk files of the windows of one run. A window gets a hard link to a file that an earlier
 * one has, so the two share its space, and yet each is a whole trace. Thread-safe.
 */
public final class SharedChunks {
  /** A file, and what shows that it is still the one that was written. */
  private record Written(Path file, Object identity, int checksum) {}

  private static final int WINDOWS_REMEMBERED = 4;

  private final Queue<Path> latest = new ArrayDeque<>();
  private final Map<ChunkFiles.Key, Written> written = new ConcurrentHashMap<>();

  boolean has(ChunkFiles.Key key) {
    return written.containsKey(key);
  }

  /** Makes a file have some contents, by a link if that can be. Returns their batch's checksum. */
  int put(Path file, ChunkFiles.Key key, Supplier<byte[]> packed) throws IOException {
    Written earlier = written.get(key);
    int checksum;
    if (earlier != null && links(file, earlier)) {
      checksum = earlier.checksum();
    } else {
      byte[] batch = packed.get();
      Disk.write(file, Piece.CHUNK_SCHEMA, batch);
      checksum = BatchBuilder.checksumOf(batch);
    }
    // The latest is the likeliest to be there still.
    written.put(key, new Written(file, identityOf(file), checksum));
    return checksum;
  }

  /** A window starts. Only what the last few have used is worth remembering. */
  synchronized void begin(Path directory) {
    latest.add(directory);
    if (latest.size() > WINDOWS_REMEMBERED) {
      Path oldest = latest.remove();
      written.values().removeIf(each -> each.file().startsWith(oldest));
    }
  }

  private static boolean links(Path file, Written earlier) throws IOException {
    try {
      Files.createLink(file, earlier.file());
    } catch (IOException | UnsupportedOperationException goneOrNoLinks) {
      return false;
    }
    if (identityOf(file).equals(earlier.identity())) {
      return true;
    }
    Files.delete(file);
    return false;
  }

  private static Object identityOf(Path file) throws IOException {
    BasicFileAttributes found =
        Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    return List.of(String.valueOf(found.fileKey()), found.size(), found.lastModifiedTime());
  }
}
