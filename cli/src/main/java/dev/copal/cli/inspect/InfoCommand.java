package dev.copal.cli.inspect;

import dev.copal.base.Progress;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.output.ByteSize;
import dev.copal.cli.output.ShellWord;
import dev.copal.cli.output.StandardOutput;
import dev.copal.cli.output.TerminalText;
import dev.copal.cli.output.ValueText;
import dev.copal.program.Program;
import dev.copal.trace.model.Extent;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal info}. It reads only the journal, and builds no index. */
@Command(name = "info", description = "Says what a trace holds: command, outcome and sizes.")
public final class InfoCommand implements Callable<Integer> {
  private static final int MOST_WARNINGS = 10;

  enum Format {
    TEXT,
    JSON
  }

  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The trace (default: the newest here).")
  private @Nullable Path directory;

  @Option(names = "--format", paramLabel = "FORMAT", description = "text (default) or json.")
  private Format format = Format.TEXT;

  @Override
  public Integer call() throws IOException {
    TraceFacts facts = TraceFacts.of(Program.open(TraceLocation.resolve(directory), Progress.NONE));
    try (Writer out = StandardOutput.open()) {
      out.write(format == Format.JSON ? ValueText.json(fields(facts), false) + "\n" : text(facts));
    }
    return 0;
  }

  private static Map<String, @Nullable Object> fields(TraceFacts facts) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    fields.put("command", facts.command());
    fields.put("outcome", facts.outcome());
    fields.put("exit_code", facts.exitCode());
    fields.put("signal", facts.signal());
    fields.put("instructions", facts.instructions());
    Extent extent = facts.manifest().extent();
    fields.put("start_time", facts.startTime());
    fields.put("end_time", facts.endTime());
    fields.put("opened_at", extent.opened().isEmpty() ? null : extent.opened());
    fields.put("closed_at", extent.closed().isEmpty() ? null : extent.closed());
    fields.put("keep_last", extent.keepLast() == 0 ? null : extent.keepLast());
    fields.put("dropped_instructions", facts.droppedInstructions());
    fields.put("processes", facts.processes());
    fields.put("threads", facts.threads());
    fields.put("segments", facts.segments());
    fields.put("bytes", facts.totalBytes());
    facts.bytes().forEach((part, bytes) -> fields.put(part + "_bytes", bytes));
    fields.put("bytes_per_instruction", facts.bytesPerInstruction());
    fields.put("complete", facts.manifest().complete());
    fields.put("cut_short", facts.manifest().complete() ? null : facts.cutShort());
    fields.put("format_version", facts.manifest().formatVersion());
    OptionalLong seed = facts.manifest().setup().chaosSeed();
    fields.put("light", facts.manifest().setup().light());
    fields.put("seed", seed.isPresent() ? seed.getAsLong() : null);
    fields.put("syscalls_with_unknown_writes", facts.unknownWrites());
    fields.put("warnings", facts.warnings());
    return fields;
  }

  private static String text(TraceFacts facts) {
    StringBuilder text = new StringBuilder();
    BiConsumer<String, Object> line =
        (label, value) ->
            text.append("%-16s%s\n".formatted(label, TerminalText.escape(value.toString())));
    line.accept(
        "command", facts.command().stream().map(ShellWord::of).collect(Collectors.joining(" ")));
    line.accept("outcome", facts.outcome());
    line.accept("instructions", String.format(Locale.ROOT, "%,d", facts.instructions()));
    line.accept("times", facts.startTime() + " to " + facts.endTime());
    describeExtent(facts, line);
    if (facts.manifest().setup().light()) {
      line.accept("light", "yes: 'copal expand' makes a full trace of all or part of it");
    }
    line.accept("processes", facts.processes());
    line.accept("threads", facts.threads());
    facts.manifest().setup().chaosSeed().ifPresent(seed -> line.accept("chaos seed", seed));
    Double density = facts.bytesPerInstruction();
    line.accept(
        "size",
        ByteSize.of(facts.totalBytes())
            + (density == null
                ? ""
                : String.format(Locale.ROOT, ", %.3f bytes per instruction", density)));
    facts
        .bytes()
        .forEach(
            (part, bytes) -> line.accept("  " + part, bytes == 0 ? "none" : ByteSize.of(bytes)));
    line.accept(
        "complete",
        facts.manifest().complete() ? "yes" : "no, it is cut short: " + facts.cutShort());
    line.accept("format version", facts.manifest().formatVersion());
    facts
        .unknownWrites()
        .forEach(
            (name, count) ->
                line.accept(
                    "warning",
                    "%d %s of %s may have written memory that the trace does not show"
                        .formatted(count, count == 1 ? "call" : "calls", name)));
    facts.warnings().stream().limit(MOST_WARNINGS).forEach(each -> line.accept("warning", each));
    if (facts.warnings().size() > MOST_WARNINGS) {
      line.accept(
          "warning",
          "and " + (facts.warnings().size() - MOST_WARNINGS) + " more, which --format json lists");
    }
    return text.toString();
  }

  private static void describeExtent(TraceFacts facts, BiConsumer<String, Object> line) {
    Extent extent = facts.manifest().extent();
    if (!extent.opened().isEmpty()) {
      line.accept("opened at", extent.opened());
    }
    if (!extent.closed().isEmpty()) {
      line.accept("closed at", extent.closed());
    }
    if (extent.keepLast() != 0) {
      long dropped = facts.droppedInstructions();
      line.accept(
          "kept",
          (dropped == 0
                  ? "all"
                  : String.format(
                      Locale.ROOT,
                      "the last %,d of %,d instructions",
                      facts.instructions(),
                      dropped + facts.instructions()))
              + ", to stay within "
              + ByteSize.of(extent.keepLast())
              + " beside mapped files");
    }
  }
}
