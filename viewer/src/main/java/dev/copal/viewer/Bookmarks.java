package dev.copal.viewer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.eclipse.jetty.http.HttpStatus.INTERNAL_SERVER_ERROR_500;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A trace's marked moments, in a file of the user's. The browser cannot keep them, since each
 * command serves at another address, and the trace may be read-only or passed on to others.
 */
final class Bookmarks {
  /** {@code where} is the place in the source, in words. */
  record Bookmark(long time, int tid, String where, String note) {}

  private static final Gson GSON = new Gson();

  private final Path directory;
  private final Path file;

  /**
   * The file is named after the trace's contents, so a trace can move and a new one starts afresh.
   */
  Bookmarks(Path directory, Trace trace) {
    this.directory = directory;
    String checksums =
        trace.segments().stream().map(each -> each.checksum() + " ").collect(Collectors.joining());
    file = directory.resolve(UUID.nameUUIDFromBytes(checksums.getBytes(UTF_8)) + ".json");
  }

  /** In time order. It reads the file each time, since another command may show the same trace. */
  synchronized List<Bookmark> all() throws HttpRefusal {
    try {
      Bookmark[] kept =
          Files.exists(file) ? GSON.fromJson(Files.readString(file), Bookmark[].class) : null;
      return kept == null ? List.of() : Stream.of(kept).filter(Objects::nonNull).toList();
    } catch (IOException | JsonParseException _) {
      throw new HttpRefusal(INTERNAL_SERVER_ERROR_500, "cannot read the bookmarks in " + file);
    }
  }

  /** Adds one, or replaces that of its moment. */
  synchronized void put(Bookmark bookmark) throws HttpRefusal {
    save(Stream.concat(othersThan(bookmark), Stream.of(bookmark)));
  }

  synchronized void remove(Bookmark bookmark) throws HttpRefusal {
    save(othersThan(bookmark));
  }

  private Stream<Bookmark> othersThan(Bookmark one) throws HttpRefusal {
    return all().stream().filter(other -> other.time != one.time || other.tid != one.tid);
  }

  private void save(Stream<Bookmark> bookmarks) throws HttpRefusal {
    String json = GSON.toJson(bookmarks.sorted(Comparator.comparingLong(Bookmark::time)).toList());
    try {
      // Only its owner can read a temporary file, which suits notes on a program's secrets.
      Path fresh = Files.createTempFile(Files.createDirectories(directory), "new", null);
      Files.move(Files.writeString(fresh, json), file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException _) {
      throw new HttpRefusal(INTERNAL_SERVER_ERROR_500, "cannot keep bookmarks in " + directory);
    }
  }
}
