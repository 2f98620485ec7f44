package dev.copal.cli.rerun;

import dev.copal.base.Progress;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardError;
import dev.copal.cli.query.ExportCommand;
import dev.copal.cli.record.Quantities;
import dev.copal.program.Program;
import dev.copal.program.time.RealTime;
import dev.copal.rerun.expand.Expansion;
import dev.copal.sql.export.TimeRange;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Extent;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal expand}. */
@Command(
    name = "expand",
    customSynopsis = "copal expand [DIR] [-o OUT] [--time T1..T2 | --last N]",
    description =
        "Runs a light recording again, confined, and makes an ordinary trace of all or part of it.")
public final class ExpandCommand implements Callable<Integer> {
  /** Minutes of work, and about a gigabyte. */
  private static final long MANY_TICKS = 10_000_000_000L;

  /** Gives the time from which some end of a run starts. */
  private interface Tail {
    long startIn(Program program);
  }

  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The light recording (default: the newest trace here).")
  private @Nullable Path directory;

  @Option(
      names = "--time",
      paramLabel = "T1..T2",
      converter = ExportCommand.RangeConverter.class,
      description = "Only these times. Either end may be left out.")
  private @Nullable TimeRange range;

  @Option(
      names = "--last",
      paramLabel = "N",
      converter = TailConverter.class,
      description = "Only the last N ticks, such as 100M, or the last seconds, such as 0.5s.")
  private @Nullable Tail last;

  @Mixin private NewTrace output = new NewTrace();

  @Override
  public Integer call() throws IOException {
    if (range != null && last != null) {
      throw new CommandFailure(Failures.USAGE, "--time and --last cannot be combined");
    }
    Program program = Program.open(TraceLocation.resolve(directory), Progress.NONE);
    Trace trace = program.trace();
    output.check(trace.directory());
    Expansion expansion = plan(program);
    if (expansion.endTime() - expansion.startTime() > MANY_TICKS) {
      StandardError.tell(
          String.format(
              Locale.ROOT,
              "expanding %,d ticks, which takes as long as recording them in full; --last or --time"
                  + " expands fewer",
              expansion.endTime() - expansion.startTime()));
    }
    boolean toEnd = expansion.endTime() == trace.endTime();
    Extent extent =
        expansion.startTime() == trace.startTime()
            ? NewTrace.startingLike(trace)
            : new Extent("time " + expansion.startTime() + " of the run", 0);
    Change.ProcessExit laterExit = trace.manifest().extent().exit();
    Path written =
        output.write(
            trace,
            toEnd && laterExit != null ? extent.withExit(laterExit) : extent,
            expansion.copiesSegments(),
            writer -> {
              try (SegmentProgress progress = new SegmentProgress("expanding")) {
                expansion.writeTo(writer, progress);
              }
              return toEnd
                  ? NewTrace.Close.like(trace)
                  : new NewTrace.Close("", "time " + expansion.endTime() + " of the run");
            });
    StandardError.tell(
        "the trace of times %d to %d is in %s"
            .formatted(expansion.startTime(), expansion.endTime(), written));
    return 0;
  }

  private Expansion plan(Program program) {
    Trace trace = program.trace();
    if (!trace.isLight()) {
      throw new CommandFailure(trace.directory() + " is a full trace already");
    } else if (trace.startTime() == trace.endTime()) {
      throw new CommandFailure(trace.directory() + " has nothing to expand");
    } else if (range == null) {
      return new Expansion(trace, last == null ? 0 : last.startIn(program), trace.endTime());
    } else if (range.first() >= trace.endTime() || range.last() < trace.startTime()) {
      throw new CommandFailure(
          "those times are outside %s, which has %d to %d"
              .formatted(trace.directory(), trace.startTime(), trace.endTime()));
    }
    return new Expansion(trace, range.first(), Math.min(range.last(), trace.endTime()) + 1);
  }

  private static final class TailConverter implements ITypeConverter<Tail> {
    @Override
    public Tail convert(String text) {
      if (!text.endsWith("s")) {
        long ticks = new Quantities.Count().convert(text);
        return program -> program.trace().endTime() - ticks;
      }
      Duration span =
          new Quantities.Seconds()
              .convert(text.replaceFirst("m?s$", ""))
              .dividedBy(text.endsWith("ms") ? 1000 : 1);
      return program -> {
        RealTime clock = program.realTime();
        long end = clock.microsAt(program.trace().endTime()).orElse(0);
        return clock.timeAt(end - TimeUnit.MICROSECONDS.convert(span)).orElse(0);
      };
    }
  }
}
