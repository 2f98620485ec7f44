package dev.copal.viewer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.gson.JsonObject;
import dev.copal.sql.text.SqlErrors;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpStatus;

/**
 * Reads source files from this machine. A trace by someone else can name any path, so being named
 * is not enough: the file must also be plainly source, by its name, its kind and its contents.
 */
final class SourceFiles {
  private static final int LARGEST_FILE = 16 << 20;

  /** Languages that are compiled to machine code. C++'s own headers have no extension. */
  private static final Pattern SOURCE_NAME =
      Pattern.compile(
          "(?is).*\\.(c|h|cc|hh|cpp|hpp|cxx|hxx|c\\+\\+|h\\+\\+|cppm|tcc|ipp|tpp|inl|inc|def|i|ii"
              + "|cu|cuh|s|asm|y|yy|l|ll|rs|go|zig|d|nim|swift|m|mm|ml|hs|adb|ads|pas|pyx|f|f\\d\\d)"
              + "|.*/include/c\\+\\+/[\\w./-]*/\\w+");

  private final Trace trace;
  private final Databases databases;

  SourceFiles(Trace trace, Databases databases) {
    this.trace = trace;
    this.databases = databases;
  }

  /** Its text and whether it is newer than the trace, or why it is not shown. */
  JsonObject read(String module, String file) throws HttpRefusal {
    try {
      if (!databases.use(Databases.User.PAGE, connection -> isNamed(connection, module, file))) {
        return missing("has no code in this trace");
      }
      return SOURCE_NAME.matcher(file).matches()
          ? readResolved(Path.of(file).toRealPath())
          : missing("is not named like a source file");
    } catch (NoSuchFileException | InvalidPathException _) {
      return missing("is not on this machine");
    } catch (IOException _) {
      return missing("cannot be read");
    } catch (SQLException failure) {
      throw new HttpRefusal(HttpStatus.INTERNAL_SERVER_ERROR_500, SqlErrors.oneLine(failure));
    }
  }

  private static boolean isNamed(Connection connection, String module, String file)
      throws SQLException {
    try (PreparedStatement query =
        connection.prepareStatement("SELECT 1 FROM lines WHERE module = ? AND file = ? LIMIT 1")) {
      query.setString(1, module);
      query.setString(2, file);
      try (ResultSet rows = query.executeQuery()) {
        return rows.next();
      }
    }
  }

  /** Looks before it opens, since opening a FIFO blocks and opening a device can act. */
  private JsonObject readResolved(Path path) throws IOException {
    BasicFileAttributes attributes =
        Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
    if (!SOURCE_NAME.matcher(path.toString()).matches()) {
      return missing("links to a file that is not named like source");
    } else if (!attributes.isRegularFile()) {
      return missing("is not a regular file");
    } else if (attributes.size() > LARGEST_FILE) {
      return missing("is larger than " + (LARGEST_FILE >> 20) + " MB");
    }
    String text;
    try (InputStream in = Files.newInputStream(path, NOFOLLOW_LINKS)) {
      text = new String(in.readNBytes((int) attributes.size()), UTF_8);
    }
    if (text.indexOf('\0') >= 0) {
      return missing("is not text");
    }
    JsonObject source = new JsonObject();
    source.addProperty("text", text);
    Path manifest = trace.directory().resolve(Trace.ENTRIES.getLast());
    source.addProperty(
        "changed",
        attributes.lastModifiedTime().compareTo(Files.getLastModifiedTime(manifest)) > 0);
    return source;
  }

  private static JsonObject missing(String why) {
    JsonObject source = new JsonObject();
    source.addProperty("missing", why);
    return source;
  }
}
