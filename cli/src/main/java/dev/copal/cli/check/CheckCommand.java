package dev.copal.cli.check;

import com.google.gson.GsonBuilder;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardError;
import dev.copal.cli.output.StandardOutput;
import dev.copal.cli.record.RecordCommand;
import dev.copal.diagnosis.check.Arenas;
import dev.copal.diagnosis.check.Checker;
import dev.copal.diagnosis.check.Suppressions;
import dev.copal.diagnosis.findings.CheckReport;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.Program;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code copal check}. */
@Command(
    name = "check",
    customSynopsis = {
      "copal check [OPTION]... [DIR]",
      "   or: copal check [OPTION]... -- PROGRAM ARG..."
    },
    description = "Finds the errors in a run: of memory, of threads and of descriptors.",
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {"0:there are none", "1:there are some", "2:the check could not be made"})
public final class CheckCommand implements Callable<Integer> {
  /** The forms of the report. */
  enum Format {
    TEXT,
    JSON,
    SARIF
  }

  @Spec
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  private CommandSpec spec;

  @Parameters(
      paramLabel = "DIR",
      description = "The trace (default: the newest here). After --, a program to record first.")
  private List<String> operands = new ArrayList<>();

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "Where the program's trace goes (default: the next copal-trace-N here).")
  private @Nullable Path output;

  @Option(names = "--force", description = "Replace the trace that is there.")
  private boolean force;

  @Option(
      names = "--kinds",
      split = ",",
      paramLabel = "KIND",
      description = "Only these kinds, as in leak,data-race.")
  private List<String> kinds = new ArrayList<>();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "text, json or sarif (default: text).")
  private Format format = Format.TEXT;

  @Option(
      names = "--suppressions",
      paramLabel = "FILE",
      description = "Leave out the findings that FILE lists.")
  private @Nullable Path suppressions;

  @Mixin private ArenaOptions arenas = new ArenaOptions();

  @Override
  public Integer call() throws IOException {
    try {
      Set<FindingKind> wanted =
          kinds.isEmpty()
              ? EnumSet.allOf(FindingKind.class)
              : kinds.stream().map(FindingKind::withId).collect(Collectors.toSet());
      Suppressions hidden =
          suppressions == null ? Suppressions.NONE : Suppressions.read(suppressions);
      Arenas named = arenas.parse();
      Path trace = trace();
      CheckReport report;
      int firstPid;
      try (SegmentProgress progress = new SegmentProgress("checking")) {
        Program program = Program.open(trace, progress);
        firstPid =
            program.recording().processes().all().stream()
                .mapToInt(ProcessImage::pid)
                .findFirst()
                .orElseThrow(() -> new CommandFailure("the trace has no process"));
        report = Checker.check(program, named);
      }
      List<Finding> ofKinds =
          report.findings().stream().filter(finding -> wanted.contains(finding.kind())).toList();
      List<Finding> shown = ofKinds.stream().filter(finding -> !hidden.hides(finding)).toList();
      print(shown, ofKinds.size() - shown.size(), new GdbCommands(trace, firstPid));
      report.caveats().forEach(caveat -> StandardError.tell(Narrator.tell(caveat)));
      return shown.isEmpty() ? 0 : 1;
    } catch (IllegalArgumentException e) {
      throw new CommandFailure(String.valueOf(e.getMessage()));
    }
  }

  private Path trace() throws IOException {
    List<String> arguments = spec.commandLine().getParseResult().originalArgs();
    int program = arguments.contains("--") ? arguments.size() - 1 - arguments.indexOf("--") : -1;
    if (program > 0 && program == operands.size()) {
      return RecordCommand.record(program, output, force, format != Format.TEXT);
    } else if (program >= 0 || operands.size() > 1 || output != null || force) {
      throw new CommandFailure(
          Failures.USAGE,
          "give a trace, as in 'copal check DIR', or a program, as in 'copal check -o DIR --"
              + " PROGRAM'");
    } else if (!operands.isEmpty()
        && Files.isRegularFile(Path.of(operands.getFirst()))
        && Files.isExecutable(Path.of(operands.getFirst()))) {
      throw new CommandFailure(
          Failures.USAGE,
          operands.getFirst() + " is a program, not a trace; put -- before it to record it");
    }
    return TraceLocation.resolve(operands.isEmpty() ? null : Path.of(operands.getFirst()));
  }

  private void print(List<Finding> findings, int suppressed, GdbCommands commands)
      throws IOException {
    if (format == Format.TEXT) {
      StandardOutput.print(FindingText.report(findings, suppressed, commands));
      return;
    }
    try (Writer out = StandardOutput.open()) {
      out.write(
          new GsonBuilder()
                  .serializeNulls()
                  .setPrettyPrinting()
                  .disableHtmlEscaping()
                  .create()
                  .toJson(
                      format == Format.JSON
                          ? FindingJson.of(findings, commands)
                          : Sarif.of(findings))
              + "\n");
    }
  }
}
