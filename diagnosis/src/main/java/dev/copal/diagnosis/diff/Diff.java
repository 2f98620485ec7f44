package dev.copal.diagnosis.diff;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.program.Program;
import dev.copal.program.io.SystemCallFacts;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Compares two runs of one program. */
public final class Diff {
  /**
   * What a comparison found.
   *
   * @param divergences the earliest first, but threads that were only killed come last
   * @param unexplained the names of further threads that part
   */
  public record Result(
      List<Divergence> divergences,
      List<Divergence.ThreadName> unexplained,
      Compared compared,
      Map<Excuse, Long> passedOver) {}

  /** How much was compared, in one of two ways. */
  public sealed interface Compared {
    /** Pairs of threads, in which so many of the program's own instructions were equal. */
    record Threads(int pairs, long instructions) implements Compared {}

    /** Each trace's outermost calls of the functions that both call. */
    record Calls(long first, long second) implements Compared {}
  }

  private record Found(
      Divergence.Kind kind,
      Divergence.ThreadName who,
      long time,
      Supplier<Divergence> explanation) {}

  /** No two recordings of one thread start this close together. */
  private static final long SAME_MOMENT_MICROS = 5000;

  private final Run first;
  private final Run second;
  private final Explainer explainer;
  private final Progress progress;
  private final PassedOver passed = new PassedOver();
  private final List<Found> found = new ArrayList<>();

  /** By pid in the first run, the earliest time at which a thread of a process parts. */
  private final Map<Integer, Long> partedAt = new HashMap<>();

  /** Whether both start at one moment of one run, as a trace and a what-if of it do. */
  private final boolean oneRun;

  private final int work;
  private int done;

  private Diff(Program one, Program other, Progress progress) {
    first = new Run(one);
    second = new Run(other);
    explainer = new Explainer(first, second);
    this.progress = progress;
    oneRun = startAtOneMoment(one, other);
    work =
        one.trace().segments().stream().mapToInt(info -> info.threads().size() + 1).sum()
            + other.trace().segments().size()
            + 1;
  }

  /**
   * Explains at most {@code most} divergences.
   *
   * @throws TraceException if the traces are of different programs
   */
  public static Result of(Program first, Program second, int most, Progress progress) {
    return new Diff(first, second, progress).compare(most);
  }

  private Result compare(int most) {
    checkComparable();
    Paths paths = new Paths(first, second, passed, this::step);
    Compared compared = oneRun || startAlike() ? compareThreads(paths) : compareCalls(paths);
    first.threads.forEach(this::compareStatus);
    found.sort(
        Comparator.comparing((Found each) -> each.kind() == Divergence.Kind.KILLED)
            .thenComparingLong(Found::time));
    List<Divergence> divergences =
        found.stream().limit(most).map(each -> each.explanation().get()).toList();
    progress.report(work, work);
    return new Result(
        divergences, found.stream().skip(most).map(Found::who).toList(), compared, passed.counts);
  }

  private Compared compareCalls(Paths paths) {
    passed.add(Excuse.OUTSIDE_CALLS, 2);
    CallPairs calls = new CallPairs(first, second, passed, this::step);
    if (calls.compared().equals(new Compared.Calls(0, 0))) {
      throw new TraceException(
          "%s and %s start at unrelated points, and no function is called in both, so nothing can be compared"
              .formatted(
                  first.recording.trace().directory(), second.recording.trace().directory()));
    }
    for (List<Paths.Span> pair : calls.differing()) {
      Paths.Fork fork = paths.compare(pair.getFirst(), pair.getLast());
      if (fork != null) {
        judge(Objects.requireNonNull(first.names.get(pair.getFirst().life())), fork);
      }
    }
    return calls.compared();
  }

  private Compared compareThreads(Paths paths) {
    int compared = 0;
    for (var entry : first.threads.entrySet()) {
      ThreadLife one = entry.getValue();
      // Any thread of a pool may be the one to open a window.
      boolean opens = !oneRun && first.wasFound(one) && one.equals(first.opener());
      ThreadLife other = opens ? second.opener() : second.threads.get(entry.getKey());
      if (other == null) {
        passed.add(Excuse.ONLY_IN_FIRST);
      } else if (first.wasFound(one) && !opens && !oneRun) {
        passed.add(Excuse.ALREADY_UNDER_WAY);
      } else {
        compared++;
        Paths.Fork fork = paths.compare(Paths.Span.whole(one), Paths.Span.whole(other));
        if (fork != null) {
          judge(entry.getKey(), fork);
        }
      }
    }
    passed.add(
        Excuse.ONLY_IN_SECOND,
        second.threads.keySet().stream().filter(name -> !first.threads.containsKey(name)).count());
    compareOutputs();
    return new Compared.Threads(compared, paths.shared());
  }

  private void checkComparable() {
    Trace one = first.recording.trace();
    Trace other = second.recording.trace();
    String both = one.directory() + " and " + other.directory();
    Optional<String> conflict = first.builds.ofRun().conflictWith(second.builds.ofRun());
    if (conflict.isPresent()) {
      throw new TraceException(both + " are traces of " + conflict.get());
    }
  }

  private static boolean startAtOneMoment(Program one, Program other) {
    long time = one.recording().firstTime();
    return time == other.recording().firstTime()
        && time < Math.min(one.recording().endTime(), other.recording().endTime())
        && Math.abs(
                one.realTime().microsAt(time).orElse(0)
                    - other.realTime().microsAt(time).orElse(Long.MAX_VALUE))
            < SAME_MOMENT_MICROS
        && one.recording().threadAt(time).equals(other.recording().threadAt(time));
  }

  /** Whether both start with the program, or at a call of one function. */
  private boolean startAlike() {
    Trace one = first.recording.trace();
    Trace other = second.recording.trace();
    return one.manifest().extent().firstPart() == 0
        && other.manifest().extent().firstPart() == 0
        && one.startsLate() == other.startsLate()
        && (!one.startsLate()
            || (opensAtCall(first) && opensAtCall(second) && start(first) == start(second)));
  }

  private static boolean opensAtCall(Run run) {
    return !run.calls.enteredIn(0, call -> call.time() == run.opening().time()).isEmpty();
  }

  private static long start(Run run) {
    return run.spot(run.opening()).elfAddress();
  }

  private void judge(String name, Paths.Fork fork) {
    Paths.Position one = fork.first();
    Divergence.Kind kind = Divergence.Kind.PATH;
    if (one.next() < 0 || fork.second().next() < 0) {
      Run run = one.next() < 0 ? first : second;
      ThreadLife life = (one.next() < 0 ? one : fork.second()).life();
      if (life.endTime() == Recording.NEVER) {
        passed.add(Excuse.SHORTER_TRACE);
        return;
      }
      kind = endsItself(run, life) ? Divergence.Kind.END : Divergence.Kind.KILLED;
      if (kind == Divergence.Kind.KILLED
          && Objects.equals(first.status(one.life()), second.status(fork.second().life()))) {
        passed.add(Excuse.GOT_FURTHER);
        return;
      }
    }
    long time = Math.max(one.last(), one.life().startTime());
    partedAt.merge(one.life().pid(), time, Math::min);
    Divergence.ThreadName who = who(name, one.life());
    Divergence.Kind judged = kind;
    found.add(new Found(kind, who, time, () -> explainer.fork(judged, who, fork)));
  }

  private static boolean endsItself(Run run, ThreadLife life) {
    Timed fatal = run.fatalSignal(life);
    return (fatal != null && fatal.thread().tid() == life.tid())
        || run.lastCalls(call -> call.thread().tid() == life.tid(), life.endTime(), 1).stream()
            .anyMatch(
                call -> SystemCallFacts.endsThread(call) || SystemCallFacts.endsProcess(call));
  }

  private void compareOutputs() {
    Map<WrittenOutput.Key, WrittenOutput> ones = WrittenOutput.of(first, this::step);
    Map<WrittenOutput.Key, WrittenOutput> others = WrittenOutput.of(second, this::step);
    Set<WrittenOutput.Key> keys = new LinkedHashSet<>(ones.keySet());
    keys.addAll(others.keySet());
    for (WrittenOutput.Key key : keys) {
      ThreadLife one = first.threads.get(key.process());
      ThreadLife other = second.threads.get(key.process());
      if (one != null && other != null) {
        compareOutput(
            key,
            text(first, one, ones.getOrDefault(key, new WrittenOutput())),
            text(second, other, others.getOrDefault(key, new WrittenOutput())));
      }
    }
  }

  private Outputs.Text text(Run run, ThreadLife process, WrittenOutput written) {
    passed.add(Excuse.PARTIAL_OUTPUT, written.partial ? 1 : 0);
    // A process that is killed loses what it had buffered.
    return new Outputs.Text(
        run, process, written, !written.partial && run.finalImage(process).exitCode().isPresent());
  }

  /** Output that was written after the paths part is only a consequence. */
  private void compareOutput(WrittenOutput.Key key, Outputs.Text one, Outputs.Text other) {
    long parted = partedAt.getOrDefault(one.process().pid(), Recording.NEVER);
    if (parted != Recording.NEVER
        && (one.written().size() == 0 || one.written().lead(0).time() > parted)) {
      return;
    }
    Outputs.Difference difference = new Outputs(one, other, key.descriptor(), passed).compare();
    if (difference != null && difference.first().time() < parted) {
      addData(
          Divergence.Kind.OUTPUT,
          who(key.process(), one.process()),
          difference.first(),
          difference.second());
    }
  }

  private void compareStatus(String name, ThreadLife one) {
    ThreadLife other = second.threads.get(name);
    if (other != null && one.tid() == one.pid() && !partedAt.containsKey(one.pid())) {
      Outcome.Status status = first.status(one);
      Outcome.Status otherStatus = second.status(other);
      if (status == null || otherStatus == null) {
        passed.add(Excuse.END_NOT_RECORDED);
      } else if (!status.equals(otherStatus)) {
        addData(
            Divergence.Kind.STATUS,
            who(name, one),
            ending(first, one, status),
            ending(second, other, otherStatus));
      }
    }
  }

  private static Explainer.Shown ending(Run run, ThreadLife life, Outcome.Status status) {
    Outcome ends = new Outcome.Ends(status, null, null);
    ProcessImage image = run.finalImage(life);
    Predicate<SystemCall> exits =
        call -> call.thread().pid() == life.pid() && SystemCallFacts.endsProcess(call);
    List<SystemCall> last =
        image.exitCode().isPresent() ? run.lastCalls(exits, image.endTime(), 1) : List.of();
    if (last.isEmpty()) {
      return new Explainer.Shown(image.endTime(), ends, null);
    }
    SystemCall exit = last.getFirst();
    return new Explainer.Shown(
        exit.time(), ends, Lead.inRegister(exit.thread().tid(), Register.RDI, 1, exit.time()));
  }

  private void addData(
      Divergence.Kind kind, Divergence.ThreadName who, Explainer.Shown one, Explainer.Shown other) {
    found.add(new Found(kind, who, one.time(), () -> explainer.data(kind, who, one, other)));
  }

  private static Divergence.ThreadName who(String name, ThreadLife life) {
    return new Divergence.ThreadName(name, life.tid() == life.pid());
  }

  private void step() {
    progress.report(Math.min(++done, work - 1), work);
  }
}
