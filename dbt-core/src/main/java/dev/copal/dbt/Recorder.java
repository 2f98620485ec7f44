package dev.copal.dbt;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.ClosingFunction;
import dev.copal.dbt.context.Direction;
import dev.copal.dbt.context.GuestClock;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.RegisterReader;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.context.Tracer;
import dev.copal.dbt.context.Tuning;
import dev.copal.dbt.guest.ChangeableCode;
import dev.copal.dbt.guest.CodeCaches;
import dev.copal.dbt.guest.GuestProcess;
import dev.copal.dbt.guest.ProcNotes;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.launch.Attacher;
import dev.copal.dbt.launch.Interruption;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.launch.Launcher;
import dev.copal.dbt.launch.OpeningSignal;
import dev.copal.dbt.launch.ProgramFinder;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.dbt.linux.InheritedFilter;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Policy;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.window.NativeRun;
import dev.copal.dbt.window.Release;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.TraceSink;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Records one run of a program and of all that it starts. The kernel ties the guest to the thread
 * that launched it, so that thread must make every call here.
 */
public final class Recorder implements AutoCloseable {
  /** How the first process ended. {@code signal} is 0 if it exited by itself. */
  public record Outcome(int exitCode, int signal) {
    /** Whether it ended as programs do after Ctrl-C, SIGTERM or SIGHUP. */
    public boolean looksInterrupted() {
      return Interruption.suspect(exitCode, signal) != 0;
    }
  }

  /**
   * How to record.
   *
   * @param chaosSeed that of the schedule, if threads are not simply to take turns
   * @param light whether to keep only what is needed to run the program again
   */
  public record Manner(OptionalLong chaosSeed, boolean light) {
    public static final Manner PLAIN = new Manner(OptionalLong.empty(), false);
  }

  /** Where the guest is. */
  private enum Stage {
    /** Before its first instruction. */
    LAUNCHED,
    /** Stopped where it was found. */
    ATTACHED,
    /** Stopped for a window to open. */
    HALTED,
    /** Stopped where a window closed. */
    CLOSED,
    /** Fit only to be let go. */
    DONE
  }

  private static final int STANDARD_ERROR = 2;

  /** What lasts from one window to the next. */
  private record Held(Ptrace ptrace, Tasks tasks, SharedLog sharedLog) implements Tracer {}

  private final OptionalLong chaosSeed;
  private final HostCpu cpu;
  private final Ptrace ptrace;
  private final Tasks tasks;
  private final GuestClock clock;
  private final SharedLog shared;
  private final GuestProcess first;
  private final JobControl jobControl;
  private final Tuning tuning;
  private final Translator translator;
  private final CodeCaches codeCaches;
  private final ProcNotes notes;
  private Set<Integer> guestDescriptors = Set.of();
  private Stage stage;
  private @Nullable Director director;
  private @Nullable NativeRun nativeRun;
  private @Nullable OpeningSignal signal;
  private List<NativeRun.Halted> halted = List.of();

  /** Of the latest window, or of the wait that was given up. */
  private @Nullable RecordingSession session;

  private @Nullable Release release;

  /** Starts the program, and holds it before its first instruction. */
  public Recorder(Launch launch, Manner manner) {
    this(manner, false, (ptrace, tasks) -> new Launcher(ptrace, tasks, launch).start().process);
    guestDescriptors = launch.descriptors();
  }

  private Recorder(Manner manner, boolean attaches, BiFunction<Ptrace, Tasks, GuestProcess> guest) {
    chaosSeed = manner.chaosSeed();
    try {
      cpu = new HostCpu();
    } catch (UnsupportedOperationException e) {
      throw new RecordingFailure(String.valueOf(e.getMessage()));
    }
    if (!Proc.isOurs()) {
      throw new RecordingFailure(
          "/proc belongs to another pid namespace; " + Policy.HOW_TO_MOUNT_PROC);
    }
    InheritedFilter.probe();
    ptrace = new Ptrace(attaches);
    tasks = new Tasks(ptrace);
    clock = new GuestClock(ptrace::nanosWaited);
    shared = new SharedLog();
    tuning = Tuning.fromSystemProperties(chaosSeed.isPresent(), attaches, manner.light());
    translator = new Translator(cpu.vectorBytes(), cpu.hasWideFarPointers(), tuning.derive());
    codeCaches = new CodeCaches(tuning.cacheBytes(), tuning.reuseCode());
    first = guest.apply(ptrace, tasks);
    stage = attaches ? Stage.ATTACHED : Stage.LAUNCHED;
    notes = new ProcNotes(first.threads.getFirst());
    jobControl = new JobControl(first);
  }

  /**
   * Takes hold of a process that is running, and stops it. It survives whatever becomes of this
   * one.
   *
   * @param notices hears of each descendant that cannot be taken
   */
  public static Recorder attach(
      int pid, boolean withDescendants, Manner manner, Consumer<String> notices) {
    Recorder recorder =
        new Recorder(
            manner,
            true,
            (ptrace, tasks) -> new Attacher(ptrace, tasks).attach(pid, withDescendants, notices));
    recorder.jobControl.windows.listen();
    return recorder;
  }

  /**
   * Puts a launched guest under a director, before {@link #record}. It is never let go: what is
   * left of it is killed on closing.
   */
  public void direct(Director by) {
    director = by;
  }

  /** The file that a launch would run. */
  public static ByteString pathOf(Launch launch) {
    return ProgramFinder.pathOf(launch);
  }

  public static boolean isScript(ByteString path) {
    return ProgramFinder.isScript(path);
  }

  public Setup setup() {
    return new Setup(cpu.vectorBytes(), chaosSeed, cpu.name(), tuning.light());
  }

  /** Closes the window of a recorder that has attached, for good. For any thread. */
  public void stop(String why) {
    jobControl.windows.stop(why);
  }

  /** Likewise, after a time. */
  public void stopAfter(Duration limit) {
    jobControl.windows.stopAfter(limit);
  }

  /** Runs an action when the first window is open, or requests to open one are heard. */
  public void whenReady(Runnable action) {
    jobControl.windows.whenReady(action);
  }

  /** How long the guest has run, leaving out our own start-up. For any thread. */
  public Duration runningTime() {
    return Duration.ofNanos(clock.nanosWithoutWarmUp());
  }

  /** Has the guest's processes killed. For any thread. */
  public void kill(String why) {
    jobControl.requestKill(why);
  }

  /** Once the run is over: the reason given to {@link #kill}, the user's interrupt, or empty. */
  public String interruption() {
    return jobControl.interruption();
  }

  /**
   * Makes this whole process a stand-in for the guest, for good: it passes signals on, stops when
   * the guest does, and lets go of the guest's descriptors, so that a pipe closes when the guest
   * closes it.
   */
  public void standIn() {
    jobControl.activate();
    try (Descriptor nothing = Descriptor.open(ByteString.of("/dev/null"), true)) {
      for (int number : guestDescriptors) {
        if (number != STANDARD_ERROR && nothing != null) {
          Libc.syscall(Syscall.DUP2, nothing.number(), number);
        }
      }
    }
  }

  /** The processes that the first one has left running, once it has ended. For any thread. */
  public List<Integer> leftBehind() {
    return jobControl.leftBehind();
  }

  /**
   * Lets the guest run natively until a window opens. Returns what became of the window if it never
   * does. This throws only if the program has yet to start.
   *
   * @param notices takes lines for the user to read at once
   */
  public Optional<Window.Fate> awaitWindow(Window window, Consumer<String> notices) {
    if (stage == Stage.HALTED
        || (stage == Stage.LAUNCHED && window.start() instanceof Window.Start.AtOnce)) {
      return Optional.empty();
    }
    NativeRun run = nativeRun != null ? nativeRun : prepareToWait(window, notices);
    nativeRun = run;
    Stage from = stage;
    stage = Stage.DONE;
    if (from == Stage.LAUNCHED) {
      startNatively(run);
    }
    try {
      return waitIn(run, from, window, notices);
    } catch (RuntimeException | OutOfMemoryError failure) {
      session = newSession(TraceSink.none(), DebugFileFinder.NONE, window, notices);
      return Optional.of(new Window.Fate.Failed(RecordingSession.explain(failure), false));
    }
  }

  private NativeRun prepareToWait(Window window, Consumer<String> notices) {
    if (window.start() instanceof Window.Start.AtSignal(int number)) {
      signal = jobControl.toggleWindowsOn(number, tasks, notices);
      if (stage == Stage.ATTACHED) {
        jobControl.hear(signal);
      }
    }
    return new NativeRun(new Held(ptrace, tasks, shared), jobControl, window.start());
  }

  private void startNatively(NativeRun run) {
    try {
      run.start(first.threads.getFirst());
    } catch (Ptrace.Gone _) {
      throw new RecordingFailure("the program was killed before its first instruction");
    }
  }

  private Optional<Window.Fate> waitIn(
      NativeRun run, Stage from, Window window, Consumer<String> notices) {
    if (from == Stage.CLOSED) {
      Objects.requireNonNull(session).release(first).handOver();
    }
    if (from != Stage.LAUNCHED) {
      run.takeOver();
    }
    halted = run.run();
    RecordingFailure failure = run.failure();
    boolean opens =
        run.isAtCall()
            || jobControl.windows.isOpeningDue()
            || window.start() instanceof Window.Start.AtOnce;
    if (!halted.isEmpty() && failure == null && opens) {
      stage = Stage.HALTED;
      return Optional.empty();
    }
    session = newSession(TraceSink.none(), DebugFileFinder.NONE, window, notices);
    session.abandon(halted);
    return Optional.of(
        failure != null && !halted.isEmpty()
            ? new Window.Fate.Failed(failure, false)
            : new Window.Fate.NeverOpened(run.calls()));
  }

  /**
   * Records the next window: until the guest's last process ends, the window closes or recording
   * fails. After a failure, the sink has all that is sure. This throws only if the program has yet
   * to start. The guest is then held until {@link #awaitWindow} or {@link #letGo}.
   *
   * @param notices takes lines for the user to read at once
   */
  public Window.Fate record(
      TraceSink sink, DebugFileFinder debugFiles, Window window, Consumer<String> notices) {
    Optional<Window.Fate> missed = awaitWindow(window, notices);
    if (missed.isPresent()) {
      return missed.get();
    }
    boolean launched = stage == Stage.LAUNCHED;
    stage = Stage.DONE;
    session = newSession(sink, debugFiles, window, notices);
    Window.Fate fate =
        launched
            ? session.recordFromStart(first.threads.getFirst(), chaosSeed)
            : session.recordFrom(halted, window, signal, chaosSeed);
    if (!(fate instanceof Window.Fate.Failed) && !tasks.all().isEmpty()) {
      stage = Stage.CLOSED;
    }
    return fate;
  }

  /** Whether another window could follow the one that has just closed. */
  public boolean canGoOn() {
    return stage == Stage.CLOSED && jobControl.windows.stoppedBy().isEmpty();
  }

  private RecordingSession newSession(
      TraceSink sink, DebugFileFinder debugFiles, Window window, Consumer<String> notices) {
    RegisterReader registers = new RegisterReader(ptrace, cpu);
    shared.reset();
    RecorderContext context =
        new RecorderContext(
            tuning,
            cpu,
            ptrace,
            tasks,
            translator,
            shared,
            codeCaches,
            registers,
            new TraceLog(
                sink, shared, translator, registers, tuning, clock, window.mostInstructions()),
            new ChangeableCode(tasks),
            new ClosingFunction(window.until()),
            new Direction(director, ptrace, tasks),
            clock,
            notes,
            notices);
    return new RecordingSession(context, sink, debugFiles, jobControl);
  }

  /** After the last window: lets the guest run on natively. One that was attached to is left. */
  public void letGo() {
    if (stage == Stage.HALTED) {
      session = newSession(TraceSink.none(), DebugFileFinder.NONE, Window.WHOLE, _ -> {});
      session.abandon(halted);
    }
    stage = Stage.DONE;
    if (signal != null) {
      signal.noMoreWindows();
    }
    if (release == null && director == null && session != null && !tasks.all().isEmpty()) {
      release = session.release(first);
      release.begin();
      if (ptrace.traceesSurvive()) {
        release.finish();
      }
    }
  }

  /**
   * After {@link #letGo}: waits for the first process if this recorder launched it, and says how it
   * ended. Empty if it runs on.
   */
  public Optional<Outcome> outcome() {
    if (release != null && !ptrace.traceesSurvive()) {
      release.awaitFirst();
      release.finish();
    }
    return Optional.ofNullable(first.end)
        .map(end -> new Outcome(end.exitCode(), end.fatalSignal()));
  }

  /** Kills what is left of a guest that it launched. The kernel lets any other go when we exit. */
  @Override
  public void close() {
    List<Task> left = List.copyOf(tasks.all());
    if (!ptrace.traceesSurvive() && !left.isEmpty()) {
      left.forEach(task -> Libc.kill(task.process.pid, Signals.KILL));
      tasks.take(_ -> false, true);
    }
    left.forEach(task -> task.moveTo(null));
    codeCaches.close();
    // The kernel has yet to mark our death there, for any thread that we could not let go.
    if (!ptrace.traceesSurvive()) {
      shared.shared.close();
    }
    ptrace.close();
  }

  /** For a command that goes on once its recorder is closed: it gets its signals back. */
  public static void standDown() {
    JobControl.restoreDefaults();
  }
}
