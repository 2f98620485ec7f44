package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.findings.FollowUp;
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
import java.util.OptionalInt;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Explains how the processes of a recording ended. For one thread. */
public final class Crashes {
  private static final int PRINTED_LINES = 3;
  private static final int INNERMOST_FRAMES = 14;
  private static final int OUTERMOST_FRAMES = 6;

  private final Recording recording;
  private final Scene scene;
  private @Nullable List<Ending> endings;

  public Crashes(Program program) {
    recording = program.recording();
    scene = new Scene(program);
  }

  /**
   * Explains one process. Without a pid that is the first process if it crashed, else the one that
   * crashed first, else the first process.
   *
   * @throws IllegalArgumentException if the trace has no such process
   */
  public Explanation explain(OptionalInt pid) {
    endings = endings != null ? endings : findEndings();
    Ending chosen = choose(endings, pid);
    ProcessImage process = chosen.process();
    List<String> printed =
        chosen.panic() != null
            ? List.of()
            : new LastWords(scene).before(process, lastTick(process).time() + 1, PRINTED_LINES);
    Inquiry inquiry = find(chosen, printed);
    boolean shown = chosen.isAbnormal() || process.exitCode().orElse(1) != 0;
    List<StackFrame> stack = shown ? inquiry.stack() : List.of();
    if (!stack.isEmpty()) {
      boolean running = recording.threadAt(inquiry.time()).equals(inquiry.thread());
      inquiry.followUps.add(
          new FollowUp.Locals(
              inquiry.time(),
              Scene.ownDepth(stack),
              running ? OptionalInt.empty() : OptionalInt.of(inquiry.thread().tid())));
    }
    return new Explanation(
        process,
        inquiry.thread().tid(),
        chosen.isAbnormal(),
        inquiry.headline,
        inquiry.time(),
        Scene.ownPlace(stack),
        inquiry.cause,
        shown ? printed : List.of(),
        lines(stack),
        List.copyOf(inquiry.evidence),
        List.copyOf(inquiry.followUps),
        endings.stream()
            .filter(ending -> ending.isAbnormal() && !ending.equals(chosen))
            .map(
                ending ->
                    new Explanation.Other(
                        ending.process(), ending.panic() != null ? null : ending.signalName()))
            .toList());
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
      return new Panics(scene, process).explain(ending.panic());
    }
    Change.Signal signal = ending.delivered();
    Tick death = ending.signal() == null ? lastTick(process) : scene.tick(ending.signal().time());
    Inquiry inquiry = new Inquiry(scene, process, death);
    if (signal != null && signal.fault()) {
      new Faults(inquiry, signal).explain();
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
      inquiry.headline = new Failure.Exited(process.exitCode().getAsInt());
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
