package dev.copal.cli.rerun;

import dev.copal.base.Progress;
import dev.copal.base.linux.Signals;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.WholeNumber;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardError;
import dev.copal.cli.record.Quantities;
import dev.copal.program.Program;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.SourcePlace;
import dev.copal.rerun.Printing;
import dev.copal.rerun.diverge.Ending;
import dev.copal.rerun.diverge.WhatIf;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal what-if}. */
@Command(
    name = "what-if",
    customSynopsis = "copal what-if [DIR] --time T --set EXPRESSION=VALUE... [-o OUT]",
    description = "Changes values at a time of a trace, and records what would have followed.")
public final class WhatIfCommand implements Callable<Integer> {
  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The trace (default: the newest here).")
  private @Nullable Path directory;

  @Option(
      names = "--time",
      required = true,
      paramLabel = "T",
      converter = WholeNumber.class,
      description = "The values change just before this tick, in the thread that takes it.")
  private long time;

  @Option(
      names = "--set",
      required = true,
      paramLabel = "EXPRESSION=VALUE",
      description = "A variable, a member, some memory or a $register, and its new value.")
  private List<String> assignments = List.of();

  @Option(
      names = "--depth",
      paramLabel = "N",
      description = "The frame whose names they use, with 0 (the default) for the innermost.")
  private int depth;

  @Option(
      names = "--max-instructions",
      paramLabel = "N",
      converter = Quantities.Count.class,
      description = "Stop a thread that runs N more than it did to its next call (default: 1G).")
  private long patience = 1_000_000_000;

  @Mixin private NewTrace output = new NewTrace();

  private Ending ending = new Ending.OutOfRecording();

  @Override
  public Integer call() throws IOException {
    Program program;
    WhatIf question;
    try (SegmentProgress reading = new SegmentProgress("reading")) {
      program = Program.open(TraceLocation.resolve(directory), reading);
      output.check(program.trace().directory());
      question = new WhatIf(program, time, depth, assignments);
    } catch (IllegalArgumentException refused) {
      throw new CommandFailure(String.valueOf(refused.getMessage()));
    }
    Trace trace = program.trace();
    Path written =
        output.write(
            trace,
            NewTrace.startingLike(trace),
            true,
            writer -> {
              try (SegmentProgress progress = new SegmentProgress("running")) {
                ending = question.writeTo(writer, printingBeside(progress), patience, progress);
              }
              return switch (ending) {
                case Ending.Finished _ -> new NewTrace.Close("", "");
                case Ending.OutOfRecording _ -> NewTrace.Close.like(trace);
                case Ending.Stopped stopped -> new NewTrace.Close(stopped.why(), "");
              };
            });
    StandardError.tell(describe(Program.open(written, Progress.NONE)));
    StandardError.tell("the new timeline is in " + written);
    return 0;
  }

  private static Printing printingBeside(SegmentProgress progress) {
    return (stream, bytes) -> {
      progress.close();
      new GuestOutput().print(stream, bytes);
    };
  }

  private String describe(Program made) {
    long last = made.trace().endTime() - 1;
    return switch (ending) {
      case Ending.Finished(Change.ProcessExit exit) when exit.signal() == 0 ->
          "the program exits with status " + exit.exitCode();
      case Ending.Finished(Change.ProcessExit exit) ->
          "the program is killed by " + Signals.name(exit.signal()) + placeOf(made, last);
      case Ending.OutOfRecording _ -> "the program runs on to where the recording ends";
      case Ending.Stopped(GuestThread thread, String why) ->
          "thread %d can go no further%s: %s".formatted(thread.tid(), placeOf(made, last), why);
    };
  }

  /** Of the innermost frame that is the program's own. */
  private static String placeOf(Program made, long time) {
    List<SourcePlace> stack =
        made.calls().stackAt(made.recording().threadAt(time).tid(), time).stream()
            .map(StackFrame::place)
            .toList();
    SourcePlace own = stack.isEmpty() ? SourcePlace.UNKNOWN : stack.get(OwnCode.depthIn(stack));
    return " at time "
        + time
        + (own.function() == null ? "" : ", in " + own.function())
        + (own.line() == 0 ? "" : " at " + own.fileName() + ":" + own.line());
  }
}
