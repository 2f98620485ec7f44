package dev.copal.sql.export;

import dev.copal.base.Progress;
import dev.copal.sql.duckdb.Database;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A directory for each view, with a file for each stretch of time. Parts are written side by side,
 * bound what has to be sorted, and let a reader skip files by their statistics.
 */
final class TableExport implements Export {
  /** The property lets tests cut a short trace. */
  private static final long PART_TICKS = Long.getLong("copal.export.part", 8_000_000);

  /** How much longer a part of an effect view takes than one of another view. */
  private static final int EFFECTS_WEIGHT = 10;

  private record Part(View view, TimeRange starts, Path file) {
    int weight() {
      return view.isEffects() ? EFFECTS_WEIGHT : 1;
    }
  }

  private final Trace trace;
  private final List<View> views;
  private final Workers workers;
  private final TimeRange range;
  private final TableFile format;

  TableExport(Trace trace, Database database, List<String> names, TimeRange range, TableFile format)
      throws SQLException {
    this.trace = trace;
    this.views = View.named(database.connection(), names);
    this.workers = new Workers(database);
    this.range = range;
    this.format = format;
  }

  @Override
  public String subject() {
    String subject = views.size() == 1 ? views.getFirst().name() : views.size() + " views";
    List<String> timeless =
        views.stream().filter(view -> view.start().isEmpty()).map(View::name).toList();
    return range.equals(TimeRange.ALL) || timeless.isEmpty()
        ? subject
        : subject + " (" + String.join(" and ", timeless) + " for the whole run)";
  }

  @Override
  public long estimate(Path scratch) throws IOException, SQLException {
    Sample sample = Sample.of(trace, range);
    List<Workers.Task> sizes = new ArrayList<>();
    for (View view : views) {
      Path file = scratch.resolve(view.name());
      if (view.isBySegment()) {
        sizes.add(
            connection ->
                format.write(connection, view.select(sample), file) > 0 ? Files.size(file) : 0);
      }
    }
    return sample.extrapolate(workers.run(sizes).stream().mapToLong(Long::longValue).sum());
  }

  @Override
  public void write(Path directory, Progress progress) throws IOException, SQLException {
    List<Part> parts = new ArrayList<>();
    for (View view : views) {
      parts.addAll(parts(view, Files.createDirectory(directory.resolve(view.name()))));
    }
    // Small parts last, so that the workers finish together.
    parts.sort(Comparator.comparingInt(Part::weight).reversed());
    int total = parts.stream().mapToInt(Part::weight).sum();
    AtomicInteger done = new AtomicInteger();
    List<Workers.Task> tasks = new ArrayList<>();
    for (Part part : parts) {
      String query = part.view().select(part.starts(), range.first());
      tasks.add(
          connection -> {
            long rows = format.write(connection, query, part.file());
            progress.report(done.addAndGet(part.weight()), total);
            return rows;
          });
    }
    progress.report(0, total);
    deleteEmpty(parts, workers.run(tasks));
  }

  private List<Part> parts(View view, Path directory) {
    TimeRange starts = view.startsOf(range);
    List<Part> parts = new ArrayList<>();
    for (TimeRange range :
        view.isBySegment() ? starts.split(trace.segments(), PART_TICKS) : List.of(starts)) {
      String name = String.format(Locale.ROOT, "part-%06d.%s", parts.size(), format.extension());
      parts.add(new Part(view, range, directory.resolve(name)));
    }
    return parts;
  }

  /** A view with no rows keeps one file, for its schema. */
  private static void deleteEmpty(List<Part> parts, List<Long> rows) throws IOException {
    Set<View> withFile = new HashSet<>();
    for (int i = 0; i < parts.size(); i++) {
      if (rows.get(i) > 0) {
        withFile.add(parts.get(i).view());
      }
    }
    for (int i = 0; i < parts.size(); i++) {
      if (rows.get(i) == 0 && !withFile.add(parts.get(i).view())) {
        Files.delete(parts.get(i).file());
      }
    }
  }
}
