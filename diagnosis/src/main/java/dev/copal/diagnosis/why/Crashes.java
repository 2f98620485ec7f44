package dev.copal.diagnosis.why;

import dev.copal.base.Lazy;
import dev.copal.diagnosis.check.Arenas;
import dev.copal.diagnosis.check.Checker;
import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.CheckReport;
import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.FollowUp;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.Tick;
import dev.copal.program.Program;
import dev.copal.program.calls.StackFrame;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Explains how the processes of a recording ended, or anything else in it that is asked. For one
 * thread.
 */
public final class Crashes {
  private static final int PRINTED_LINES = 3;
  private static final int INNERMOST_FRAMES = 14;
  private static final int OUTERMOST_FRAMES = 6;

  private final Recording recording;
  private final Scene scene;
  private final Supplier<CheckReport> report;
  private @Nullable List<Ending> endings;

  /** Where a panic was raised. */
  public record Panic(long time, GuestThread thread, Failure failure) {}

  public Crashes(Program program, Arenas arenas) {
    this(program, new Lazy<>(() -> Checker.check(program, arenas)));
  }

  public Crashes(Program program, Supplier<CheckReport> report) {
    recording = program.recording();
    scene = new Scene(program);
    this.report = report;
  }

  /** The panic that ended the run, if one did. This needs no check of the run. */
  public Optional<Panic> panic() {
    return Optional.of(choose(endings(), OptionalInt.empty()))
        .filter(ending -> ending.panic() != null)
        .map(ending -> find(ending, List.of()))
        .map(inquiry -> new Panic(inquiry.time(), inquiry.thread(), inquiry.headline));
  }

  /**
   * Explains one process. Without a pid that is the first process if it crashed, else the one that
   * crashed first, else the first process or the child whose failure it passed on.
   *
   * @throws IllegalArgumentException here and below, with a message for the user
   */
  public Explanation explain(OptionalInt pid) {
    Ending chosen = choose(endings(), pid);
    List<ProcessImage> parents = new ArrayList<>();
    for (Ending child; pid.isEmpty() && (child = failedChild(chosen)) != null; chosen = child) {
      parents.addFirst(chosen.process());
    }
    Ending ending = chosen;
    ProcessImage process = ending.process();
    List<String> printed =
        ending.panic() != null
            ? List.of()
            : new LastWords(scene).before(process, lastTick(process).time() + 1, PRINTED_LINES);
    Inquiry inquiry = find(ending, printed);
    if (!parents.isEmpty()) {
      inquiry.add(new Topic.FailedParents(parents), List.of());
    }
    boolean failed = ending.isAbnormal() || process.exitCode().orElse(1) != 0;
    boolean crashed =
        ending.isAbnormal()
            || inquiry.headline instanceof Failure.SanitizerReport
            || inquiry.headline instanceof Failure.Deadlock;
    return conclude(
        inquiry,
        crashed,
        failed,
        failed && !(inquiry.headline instanceof Failure.SanitizerReport) ? printed : List.of(),
        endings().stream()
            .filter(other -> !other.equals(ending))
            .filter(other -> other.isAbnormal() || (runsOn(ending) && runsOn(other)))
            .sorted(Comparator.comparing(other -> !other.isAbnormal()))
            .map(
                other ->
                    new Explanation.Other(
                        other.process(),
                        other.isAbnormal(),
                        other.panic() != null || !other.isAbnormal() ? null : other.signalName()))
            .toList());
  }

  private static boolean runsOn(Ending ending) {
    return !ending.isAbnormal() && ending.process().endTime() == Recording.NEVER;
  }

  /** Explains what led the program to a moment. */
  public Explanation explainMoment(long time) {
    return answer(Questions.moment(scene, tickAt(time), new Failure.AskedTime()));
  }

  /** Explains the value of an expression at a time, or else where a process failed. */
  public Explanation explainValue(String expression, OptionalLong time, OptionalInt pid) {
    return answer(
        Questions.value(scene, tickAt(time.orElseGet(() -> explain(pid).time())), expression));
  }

  /** Explains the first line of output that has a text, from a time on. */
  public Explanation explainOutput(String text, OptionalLong time, OptionalInt pid) {
    return answer(Questions.output(scene, text, time.orElse(0), pid));
  }

  private Tick tickAt(long time) {
    if (time < recording.firstTime() || time >= recording.endTime()) {
      throw new IllegalArgumentException(
          "the trace has times %d to %d, and not %d"
              .formatted(recording.firstTime(), recording.endTime() - 1, time));
    }
    return scene.tick(time);
  }

  private Explanation answer(Inquiry inquiry) {
    return conclude(inquiry, false, true, List.of(), List.of());
  }

  /** {@code located} says that there is a moment to show. */
  private Explanation conclude(
      Inquiry inquiry,
      boolean crashed,
      boolean located,
      List<String> printed,
      List<Explanation.Other> others) {
    List<Finding> findings = report.get().findingsOf(inquiry.process.pid());
    List<Finding> leading = located ? new Culprits(inquiry).among(findings) : List.of();
    List<StackFrame> stack = located ? inquiry.stack() : List.of();
    if (!stack.isEmpty()) {
      boolean running = recording.threadAt(inquiry.time()).equals(inquiry.thread());
      inquiry.followUps.add(
          new FollowUp.Locals(
              inquiry.time(),
              Scene.ownDepth(stack),
              running ? OptionalInt.empty() : OptionalInt.of(inquiry.thread().tid())));
    }
    return new Explanation(
        inquiry.process,
        inquiry.thread().tid(),
        crashed,
        inquiry.headline,
        inquiry.time(),
        Scene.ownPlace(stack),
        inquiry.cause,
        inquiry.cause != null ? null : inquiry.lead,
        leading,
        findings.stream().filter(finding -> !leading.contains(finding)).toList(),
        printed,
        lines(stack),
        List.copyOf(inquiry.evidence),
        List.copyOf(inquiry.followUps),
        others);
  }

  private List<Ending> endings() {
    endings = endings != null ? endings : findEndings();
    return endings;
  }

  /**
   * The child whose failure a process passed on: the last to end, or for {@code make}, which lets
   * its other jobs finish, the last that failed.
   */
  private @Nullable Ending failedChild(Ending parent) {
    ProcessImage process = parent.process();
    List<Ending> children =
        parent.isAbnormal() || process.exitCode().orElse(0) == 0
            ? List.of()
            : endings().stream()
                .filter(
                    each ->
                        each.process().parentPid() == process.pid()
                            && each.process().endTime() < process.endTime())
                .sorted(Comparator.comparingLong(each -> each.process().endTime()))
                .toList();
    Predicate<Ending> failed =
        each -> each.isAbnormal() || each.process().exitCode().orElse(0) != 0;
    if (process.executable().matches(".*/(g?make|ninja)")) {
      return children.stream().filter(failed).reduce((_, last) -> last).orElse(null);
    }
    Ending last = children.isEmpty() ? null : children.getLast();
    return last != null && failed.test(last) && last.process().exitCode().equals(process.exitCode())
        ? last
        : null;
  }

  /** The last program of each process, in the order in which the processes started. */
  private List<Ending> findEndings() {
    Map<Integer, List<Timed>> signals =
        recording.trace().history().stream()
            .filter(timed -> timed.change() instanceof Change.Signal)
            .collect(Collectors.groupingBy(timed -> timed.thread().pid()));
    Map<Integer, ProcessImage> last = new LinkedHashMap<>();
    recording.processes().all().forEach(image -> last.put(image.pid(), image));
    List<Ending> found = new ArrayList<>();
    for (ProcessImage image : last.values()) {
      List<Timed> own =
          signals.getOrDefault(image.pid(), List.of()).stream()
              .filter(timed -> timed.time() >= image.startTime())
              .toList();
      found.add(Ending.of(scene, image, own));
    }
    return found;
  }

  private static Ending choose(List<Ending> endings, OptionalInt pid) {
    if (pid.isPresent()) {
      return endings.stream()
          .filter(ending -> ending.process().pid() == pid.getAsInt())
          .findFirst()
          .orElseThrow(
              () -> new IllegalArgumentException("the trace has no process " + pid.getAsInt()));
    } else if (endings.isEmpty()) {
      throw new IllegalArgumentException("the trace has no process");
    }
    Ending first = endings.getFirst();
    return first.crashed()
        ? first
        : endings.stream()
            .filter(Ending::crashed)
            .min(Comparator.comparingLong(ending -> ending.process().endTime()))
            .orElse(first);
  }

  private Inquiry find(Ending ending, List<String> printed) {
    ProcessImage process = ending.process();
    if (ending.panic() != null) {
      return process.exitCode().orElse(0) == GoPanics.EXIT_CODE
          ? GoPanics.explain(scene, process, ending.panic())
          : new Panics(scene, process).explain(ending.panic());
    }
    Change.Signal signal = ending.delivered();
    Tick death = ending.signal() == null ? lastTick(process) : scene.tick(ending.signal().time());
    Inquiry inquiry = new Inquiry(scene, process, death);
    if (signal != null && signal.fault()) {
      inquiry.blame(RunOff.before(scene, death));
      new Faults(inquiry, signal).explain();
      return inquiry;
    } else if (process.exitCode().orElse(1) == 0) {
      inquiry.headline = new Failure.Exited(0);
      return inquiry;
    }
    Inquiry reported = Sanitizers.explain(scene, process, death);
    if (reported != null) {
      return reported;
    } else if (ending.isAbnormal()) {
      int number = signal != null ? signal.number() : process.signal().orElse(0);
      SystemCall sender = Kills.sender(recording, process, number, death.time());
      if (ending.signalName().equals("SIGABRT")
          && sender != null
          && sender.thread().equals(death.thread())) {
        return new Aborts(scene, process, death, printed).explain();
      }
      Kills.explain(inquiry, ending.signalName(), sender);
    } else if (process.exitCode().isPresent()) {
      return Exits.failed(scene, process, death, printed);
    }
    if (inquiry.cause == null || !inquiry.cause.action().equals(Action.Plain.BREAKS_PIPE)) {
      Exits.hung(inquiry, report.get().findingsOf(process.pid()));
    }
    return inquiry;
  }

  /** Of the thread that ended the process, or else of its oldest. */
  private Tick lastTick(ProcessImage process) {
    long time = Math.min(process.endTime(), recording.trace().endTime() - 1);
    Tick tick = scene.tick(time);
    List<ThreadLife> threads = recording.processes().threadsAt(process.pid(), time);
    if (tick.thread().pid() == process.pid() || threads.isEmpty()) {
      return tick;
    }
    GuestThread thread = new GuestThread(process.pid(), threads.getFirst().tid(), process.space());
    return new Tick(time, thread, 0, null, 0);
  }

  /** The start-up code around {@code main} is left out, and the middle of a deep stack. */
  private static List<Explanation.StackLine> lines(List<StackFrame> stack) {
    int end = stack.size();
    while (end > 0 && !stack.get(end - 1).place().hasOwnSource()) {
      end--;
    }
    end = end == 0 ? stack.size() : end;
    int own = Scene.ownDepth(stack);
    List<Explanation.StackLine> lines = new ArrayList<>();
    for (int depth = 0; depth < end; ) {
      int next = depth;
      if (depth == 1 && own > 3) {
        next = own - 1;
      } else if (depth == own + INNERMOST_FRAMES) {
        next = end - OUTERMOST_FRAMES;
      }
      boolean gap = next > depth + 1;
      lines.add(
          new Explanation.StackLine(
              depth, gap ? null : stack.get(depth).place(), gap ? next - depth : 1));
      depth = gap ? next : depth + 1;
    }
    return lines;
  }
}
