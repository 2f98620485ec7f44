package dev.copal.cli.record;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.WholeNumber;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardError;
import dev.copal.dbt.RecordingFailure;
import dev.copal.index.tables.Index;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code copal hunt}. */
@Command(
    name = "hunt",
    customSynopsis = "copal hunt [OPTION]... [--] PROGRAM ARG...",
    description = "Records a program under chaos scheduling until a run fails, and keeps that run.",
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "0:a run failed, and its trace is in DIR",
      "1:no run failed",
      "125:recording failed",
      "126:the program cannot be run",
      "127:the program was not found"
    })
public final class HuntCommand implements Callable<Integer> {
  private static final int NONE_FAILED = 1;
  private static final double NANOS_PER_SECOND = 1e9;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "Where the failing trace goes (default: the next copal-trace-N here).")
  private @Nullable Path output;

  @Option(names = "--runs", paramLabel = "N", description = "The most runs to try (default: 1000).")
  private int runs = 1000;

  @Option(
      names = "--timeout",
      paramLabel = "S",
      description = "Kill a run after so many seconds of recording, and count it as failed.")
  private @Nullable Double timeout;

  @Option(names = "--keep-passing", paramLabel = "DIR", description = "Keep a passing trace too.")
  private @Nullable Path passing;

  @Option(
      names = "--seed",
      paramLabel = "N",
      converter = WholeNumber.class,
      description = "The first run's seed; each later one has the next (default: any).")
  private @Nullable Long seed;

  @Option(names = "--force", description = "Replace the traces that are in those directories.")
  private boolean force;

  @Option(names = "--light", description = TraceOptions.LIGHT)
  private boolean light;

  @Mixin private ProgramOptions program = new ProgramOptions();

  @Override
  public Integer call() throws IOException, SQLException {
    Path failing = output != null ? output : TraceLocation.next();
    checkOptions(failing);
    Duration limit = timeout == null ? null : Duration.ofNanos((long) (timeout * NANOS_PER_SECOND));
    try (Hunt hunt = new Hunt(program.launch(), ChaosSeed.orAny(seed), limit, light)) {
      return hunt(hunt, failing);
    } catch (RecordingFailure failure) {
      throw WindowSeries.explain(failure);
    }
  }

  private void checkOptions(Path failing) throws IOException {
    if (runs < 1) {
      throw new CommandFailure("--runs must be at least 1");
    } else if (timeout != null && !(timeout > 0)) {
      throw new CommandFailure("--timeout must be more than 0 seconds");
    }
    TraceDirectory.check(failing, force);
    if (passing != null) {
      TraceDirectory.check(passing, force);
      Path one = failing.toAbsolutePath().normalize();
      Path other = passing.toAbsolutePath().normalize();
      if (one.startsWith(other) || other.startsWith(one)) {
        throw new CommandFailure("-o and --keep-passing need separate directories");
      }
    }
  }

  /** Each run is recorded beside its destination, which only a run worth keeping replaces. */
  private int hunt(Hunt hunt, Path planned) throws IOException, SQLException {
    Path failing = planned;
    Hunt.HuntedRun failure = null;
    boolean wantsPassing = passing != null;
    try (RunDirectory scratch = RunDirectory.beside(failing)) {
      while (hunt.tried() < runs && !hunt.isInterrupted() && (failure == null || wantsPassing)) {
        Hunt.HuntedRun run = hunt.run(scratch.emptied());
        if (run == null) {
          break;
        } else if (run.failure() != null && failure == null) {
          failure = run;
          failing = scratch.keepAs(output, force);
          StandardError.tell(
              "run " + hunt.tried() + " " + run.failure() + ", with seed " + run.seed());
        } else if (run.failure() == null && wantsPassing && passing != null) {
          wantsPassing = false;
          scratch.keepAs(passing, force);
        }
      }
    }
    String tried = hunt.tried() + (hunt.tried() == 1 ? " run" : " runs");
    if (failure == null) {
      StandardError.tell("tried " + tried + ", and none failed");
    } else {
      keep(failing, "tried " + tried + "; the failing trace");
      if (failure.killed() && !light) {
        Waits.describe(failing).forEach(System.err::println);
      }
    }
    if (wantsPassing) {
      StandardError.tell("no run passed, so there is no passing trace");
    } else if (passing != null) {
      keep(passing, "a passing trace");
    }
    return failure == null ? NONE_FAILED : 0;
  }

  private void keep(Path trace, String what) {
    program.addSources(trace);
    if (!light) {
      try (SegmentProgress progress = new SegmentProgress("indexing")) {
        Index.rebuild(Trace.open(trace), progress);
      }
    }
    StandardError.tell(what + " is in " + trace);
  }
}
