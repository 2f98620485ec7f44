package dev.copal.debugger.dap;

import dev.copal.program.Program;
import dev.copal.program.navigation.BreakpointHits;
import dev.copal.program.navigation.StopSite;
import dev.copal.program.values.Expressions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.lsp4j.debug.Breakpoint;
import org.eclipse.lsp4j.debug.DataBreakpoint;
import org.eclipse.lsp4j.debug.DataBreakpointAccessType;
import org.eclipse.lsp4j.debug.FunctionBreakpoint;
import org.eclipse.lsp4j.debug.InstructionBreakpoint;
import org.eclipse.lsp4j.debug.OutputEventArguments;
import org.eclipse.lsp4j.debug.OutputEventArgumentsCategory;
import org.eclipse.lsp4j.debug.SetBreakpointsArguments;
import org.eclipse.lsp4j.debug.Source;
import org.jspecify.annotations.Nullable;

/** An editor's breakpoints, in the groups that it replaces as a whole. */
final class Breakpoints {
  private static final int MOST_LOGGED = 10_000;
  private static final Pattern INTERPOLATED = Pattern.compile("\\{([^{}]+)}");

  /** {@code reason} is as a {@code stopped} event has it. */
  record Placed(int id, String reason, BreakpointHits hits) {}

  private record LogPoint(StopSite breakpoint, String message) {}

  private final Program program;
  private final SourceFiles sources;
  private final Consumer<OutputEventArguments> console;
  private final int firstLine;
  private final Map<String, List<Placed>> groups = new LinkedHashMap<>();
  private final Map<String, Set<LogPoint>> logPoints = new HashMap<>();
  private int lastId;

  /** {@code firstLine} is the editor's number for the first line of a file. */
  Breakpoints(
      Program program, SourceFiles sources, int firstLine, Consumer<OutputEventArguments> console) {
    this.program = program;
    this.sources = sources;
    this.firstLine = firstLine;
    this.console = console;
  }

  List<Placed> all() {
    return groups.values().stream().flatMap(List::stream).toList();
  }

  Breakpoint[] setLines(SetBreakpointsArguments request) {
    Optional<String> file = sources.fileOf(request.getSource());
    String group = "file " + file.orElse("");
    Set<LogPoint> logged = logPoints.getOrDefault(group, Set.of());
    Set<LogPoint> kept = new HashSet<>();
    logPoints.put(group, kept);
    return replace(
        group,
        request.getBreakpoints(),
        (wanted, reply) -> {
          String path =
              file.orElseThrow(
                  () -> new IllegalArgumentException("no code of this file is in the trace"));
          int line =
              program
                  .sourcePaths()
                  .lineWithCode(path, wanted.getLine() - firstLine + 1)
                  .orElseThrow(() -> new IllegalArgumentException("no line from here on has code"));
          reply.setLine(line + firstLine - 1);
          Source source = sources.of(path);
          if (source.getSourceReference() != null) {
            reply.setSource(source);
            reply.setMessage(
                "the file on disk is not the one that ran: this is a line of the trace's copy");
          }
          var breakpoint =
              new StopSite(new StopSite.Line(path, line), blankToNull(wanted.getCondition()));
          String message = blankToNull(wanted.getLogMessage());
          if (message == null) {
            return place(reply, "breakpoint", breakpoint);
          }
          var logPoint = new LogPoint(breakpoint, message);
          if (!logged.contains(logPoint) && !kept.contains(logPoint)) {
            log(breakpoint, message, path, line);
          }
          kept.add(logPoint);
          return null;
        });
  }

  Breakpoint[] setFunctions(FunctionBreakpoint[] all) {
    return replace(
        "functions",
        all,
        (wanted, reply) -> {
          Placed placed =
              place(
                  reply,
                  "function breakpoint",
                  new StopSite(
                      new StopSite.Function(
                          wanted.getName().replaceFirst("(?<!operator)\\(.*", "").strip()),
                      blankToNull(wanted.getCondition())));
          if (!placed.hits.mayBeReached()) {
            throw new IllegalArgumentException("no function of this name is called in the trace");
          }
          return placed;
        });
  }

  Breakpoint[] setInstructions(InstructionBreakpoint[] all) {
    return replace(
        "instructions",
        all,
        (wanted, reply) ->
            place(
                reply,
                "instruction breakpoint",
                new StopSite(
                    new StopSite.Instruction(
                        MemoryRequests.address(
                            wanted.getInstructionReference(), wanted.getOffset())),
                    blankToNull(wanted.getCondition()))));
  }

  Breakpoint[] setData(DataBreakpoint[] all) {
    return replace(
        "data",
        all,
        (wanted, reply) -> {
          DataBreakpointAccessType access =
              Objects.requireNonNullElse(wanted.getAccessType(), DataBreakpointAccessType.WRITE);
          return place(
              reply,
              "data breakpoint",
              new StopSite(
                  DataId.parse(wanted.getDataId()).site(program, access),
                  blankToNull(wanted.getCondition())));
        });
  }

  /** One that cannot be placed is returned unverified, with the reason. */
  private <T> Breakpoint[] replace(
      String group, T @Nullable [] all, BiFunction<T, Breakpoint, @Nullable Placed> place) {
    List<Placed> placed = new ArrayList<>();
    List<Breakpoint> replies = new ArrayList<>();
    for (T wanted : all == null ? List.<T>of() : List.of(all)) {
      var reply = new Breakpoint();
      reply.setId(++lastId);
      try {
        Optional.ofNullable(place.apply(wanted, reply)).ifPresent(placed::add);
        reply.setVerified(true);
      } catch (IllegalArgumentException e) {
        reply.setMessage(e.getMessage());
      } catch (CancellationException _) {
        reply.setMessage("paused before it was set");
      }
      replies.add(reply);
    }
    groups.put(group, placed);
    return replies.toArray(Breakpoint[]::new);
  }

  private Placed place(Breakpoint reply, String reason, StopSite breakpoint) {
    BreakpointHits hits = hitsOf(breakpoint);
    if (!hits.mayBeReached()) {
      reply.setMessage("the run never comes here");
    }
    return new Placed(reply.getId(), reason, hits);
  }

  private BreakpointHits hitsOf(StopSite breakpoint) {
    BreakpointHits hits = program.hitsOf(breakpoint);
    Optional<String> mistake = hits.mistake();
    if (mistake.isPresent()) {
      throw new IllegalArgumentException("bad condition: " + mistake.get());
    }
    return hits;
  }

  /** Prints a message for each hit of the whole run. */
  private void log(StopSite breakpoint, String message, String file, int line) {
    int[] count = {0};
    Source source = sources.of(file);
    hitsOf(breakpoint)
        .between(Long.MIN_VALUE, Long.MAX_VALUE)
        .limit(MOST_LOGGED + 1)
        .forEachOrdered(
            hit -> {
              var event = new OutputEventArguments();
              event.setCategory(OutputEventArgumentsCategory.CONSOLE);
              event.setSource(source);
              event.setLine(line + firstLine - 1);
              event.setOutput(
                  ++count[0] > MOST_LOGGED
                      ? "(only the first %,d hits are shown)\n".formatted(MOST_LOGGED)
                      : "[time "
                          + hit.time()
                          + "] "
                          + INTERPOLATED
                              .matcher(message)
                              .replaceAll(
                                  part -> Matcher.quoteReplacement(valueOf(part.group(1), hit)))
                          + (hit.problem() == null ? "" : " (condition: " + hit.problem() + ")")
                          + "\n");
              console.accept(event);
            });
  }

  private String valueOf(String expression, BreakpointHits.Hit hit) {
    try {
      return program
          .expressions()
          .text(expression, new Expressions.Context(hit.thread(), hit.time(), 0));
    } catch (IllegalArgumentException e) {
      return "<" + e.getMessage() + ">";
    }
  }

  private static @Nullable String blankToNull(@Nullable String text) {
    return text == null || text.isBlank() ? null : text;
  }
}
