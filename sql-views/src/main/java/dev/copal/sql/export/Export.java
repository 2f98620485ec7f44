package dev.copal.sql.export;

import dev.copal.base.Progress;
import dev.copal.sql.duckdb.Database;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Part of a trace in one format. Methods here throw {@link ExportException} on a bad request. */
public interface Export {
  /** The named views, or all if none is named, as {@code <view>/*.parquet}. */
  static Export parquet(Trace trace, Database database, List<String> views, TimeRange range)
      throws SQLException {
    return new TableExport(trace, database, views, range, new ParquetFile());
  }

  /** Likewise as Arrow IPC files. The JVM needs {@code --add-opens} for {@code java.nio}. */
  static Export arrow(Trace trace, Database database, List<String> views, TimeRange range)
      throws SQLException {
    return new TableExport(trace, database, views, range, new ArrowFile());
  }

  /** A timeline of calls. */
  static Export perfetto(Trace trace, Database database, TimeRange range) throws SQLException {
    return new PerfettoExport(trace, database, range);
  }

  /** A text trace for each thread. */
  static Export tenet(Trace trace, TimeRange range) {
    return new TenetExport(trace, range);
  }

  /** What will be written, in a few words for the user. */
  String subject();

  /** The file's name, if this export is always a single file. */
  default Optional<String> onlyFile() {
    return Optional.empty();
  }

  /** About how many bytes {@link #write} takes. Leaves samples in the scratch directory. */
  long estimate(Path scratch) throws IOException, SQLException;

  /** Fills an empty directory. */
  void write(Path directory, Progress progress) throws IOException, SQLException;
}
