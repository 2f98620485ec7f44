package dev.copal.cli.query;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.output.ByteSize;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardError;
import dev.copal.program.Program;
import dev.copal.sql.catalog.Catalog;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.export.Destination;
import dev.copal.sql.export.Export;
import dev.copal.sql.export.ExportException;
import dev.copal.sql.export.TimeRange;
import dev.copal.trace.store.Manifest;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** {@code copal export}. */
@Command(
    name = "export",
    description = "Writes a trace as Parquet, Arrow, a Perfetto timeline or Tenet's text.",
    customSynopsis = "copal export [DIR] OUT [--views A,B] [--time T1..T2] [--format FORMAT]")
public final class ExportCommand implements Callable<Integer> {
  private enum Format {
    PARQUET,
    ARROW,
    PERFETTO,
    TENET
  }

  /** An estimate can be this many times too high, so only one beyond that stops an export. */
  private static final int ESTIMATE_SLACK = 2;

  /** DuckDB buries these in JSON about a temporary file, and Java names no file. */
  private static final Pattern NO_ROOM =
      Pattern.compile("No space left on device|Disk quota exceeded|File too large");

  @Parameters(
      arity = "1..2",
      hideParamSyntax = true,
      paramLabel = "[DIR] OUT",
      description = "The trace (default: the newest here), and a new or empty directory.")
  private List<Path> paths = List.of();

  @Option(
      names = "--views",
      split = ",",
      hideParamSyntax = true,
      paramLabel = "A,B",
      description = "The views to write as Parquet or Arrow (default: all).")
  private List<String> views = List.of();

  @Option(
      names = "--time",
      paramLabel = "T1..T2",
      converter = RangeConverter.class,
      description = "Only rows that overlap these times. Either end may be left out.")
  private TimeRange range = TimeRange.ALL;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "parquet (the default), arrow, perfetto or tenet.")
  private Format format = Format.PARQUET;

  @Override
  public Integer call() throws IOException, SQLException {
    if (paths.size() > 2) {
      throw new CommandFailure(Failures.USAGE, "export takes only DIR and OUT, not " + paths);
    } else if (paths.size() == 1 && Manifest.existsIn(paths.getFirst())) {
      throw new CommandFailure(
          Failures.USAGE,
          "OUT is missing: %s is a trace, so say where to export it".formatted(paths.getFirst()));
    } else if (!views.isEmpty() && (format == Format.PERFETTO || format == Format.TENET)) {
      throw new CommandFailure(Failures.USAGE, "--views is only for parquet and arrow");
    }
    try (SegmentProgress indexing = new SegmentProgress("indexing")) {
      Path directory = TraceLocation.resolve(paths.size() == 2 ? paths.getFirst() : null);
      Program program = Program.open(directory, indexing);
      Trace trace = program.trace();
      if (format == Format.TENET) {
        write(Export.tenet(trace, range));
        return ExitCode.OK;
      }
      try (Database database = Catalog.open(program)) {
        write(
            switch (format) {
              case ARROW -> Export.arrow(trace, database, views, range);
              case PERFETTO -> Export.perfetto(trace, database, range);
              default -> Export.parquet(trace, database, views, range);
            });
      }
      return ExitCode.OK;
    } catch (ExportException refused) {
      throw new CommandFailure(String.valueOf(refused.getMessage()));
    }
  }

  private void write(Export export) throws IOException, SQLException {
    Destination destination = Destination.create(paths.getLast());
    try (destination;
        SegmentProgress progress = new SegmentProgress("exporting")) {
      announce(export, export.estimate(destination.newDirectory()), destination.freeBytes());
      Path directory = destination.newDirectory();
      export.write(directory, progress);
      destination.publish(directory, export.onlyFile());
    } catch (IOException | SQLException failure) {
      // After a signal, the failure is only its consequence, and the JVM exits with the signal.
      if (destination.isAbandoned()) {
        return;
      }
      Matcher full = NO_ROOM.matcher(String.valueOf(failure.getMessage()));
      if (full.find()) {
        throw new CommandFailure("cannot write " + paths.getLast() + ": " + full.group());
      }
      throw failure;
    }
  }

  private void announce(Export export, long estimate, long free) {
    if (estimate / ESTIMATE_SLACK > free) {
      throw new CommandFailure(
          "%s would take about %s, but its disk has %s free (--time exports less)"
              .formatted(paths.getLast(), ByteSize.of(estimate), ByteSize.of(free)));
    }
    String about = estimate == 0 ? "" : ", about " + ByteSize.of(estimate);
    StandardError.tell("exporting " + export.subject() + " to " + paths.getLast() + about);
  }

  /** Reads the value of {@code --time}. */
  public static final class RangeConverter implements ITypeConverter<TimeRange> {
    @Override
    public TimeRange convert(String text) {
      try {
        return TimeRange.parse(text);
      } catch (IllegalArgumentException malformed) {
        throw new TypeConversionException(malformed.getMessage());
      }
    }
  }
}
