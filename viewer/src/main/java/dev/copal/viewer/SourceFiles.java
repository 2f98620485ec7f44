package dev.copal.viewer;

import com.google.gson.JsonObject;
import dev.copal.base.ByteString;
import dev.copal.program.sources.DiskSource;
import dev.copal.program.sources.Sources;
import dev.copal.sql.text.SqlErrors;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.KeptSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.eclipse.jetty.http.HttpStatus;

/** Gives the page a source file: the trace's copy, or else what this machine has. */
final class SourceFiles {
  private final Sources sources;
  private final Databases databases;

  SourceFiles(Sources sources, Databases databases) {
    this.sources = sources;
    this.databases = databases;
  }

  /** Its text and whether that may not be what ran, or why it is not shown. */
  JsonObject read(String module, String file) throws HttpRefusal {
    try {
      if (!databases.use(Databases.User.PAGE, connection -> isNamed(connection, module, file))) {
        return missing("has no code in this trace");
      }
      KeptSource kept = sources.kept(file).orElse(null);
      if (kept != null) {
        return shown(kept.text(), true, kept.match() == KeptSource.Match.DIFFERS);
      }
      return switch (DiskSource.read(file)) {
        case DiskSource.Found found -> shown(found.text(), false, sources.isNewerThanTrace(found));
        case DiskSource.Refused refusal -> missing(reason(refusal));
      };
    } catch (SQLException failure) {
      throw new HttpRefusal(HttpStatus.INTERNAL_SERVER_ERROR_500, SqlErrors.oneLine(failure));
    } catch (TraceException damage) {
      return missing("cannot be shown: " + damage.getMessage());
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

  private static String reason(DiskSource.Refused refusal) {
    return switch (refusal) {
      case NAME -> "is not named like a source file";
      case LINK_TARGET -> "links to a file that is not named like source";
      case ABSENT -> "is not on this machine";
      case UNREADABLE -> "cannot be read";
      case NOT_REGULAR -> "is not a regular file";
      case TOO_LARGE -> "is larger than " + (DiskSource.LARGEST_FILE >> 20) + " MB";
      case NOT_TEXT -> "is not text";
    };
  }

  private static JsonObject shown(ByteString text, boolean kept, boolean changed) {
    JsonObject source = new JsonObject();
    source.addProperty("text", text.decode());
    source.addProperty("kept", kept);
    source.addProperty("changed", changed);
    return source;
  }

  private static JsonObject missing(String why) {
    JsonObject source = new JsonObject();
    source.addProperty("missing", why);
    return source;
  }
}
