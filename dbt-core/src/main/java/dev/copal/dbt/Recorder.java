package dev.copal.dbt;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.ClosingFunction;
import dev.copal.dbt.context.GuestClock;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.RegisterReader;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.context.Tuning;
import dev.copal.dbt.guest.ChangeableCode;
import dev.copal.dbt.guest.CodeCaches;
import dev.copal.dbt.guest.ProcNotes;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.launch.Interruption;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.launch.Launcher;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.dbt.linux.InheritedFilter;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Policy;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.window.Release;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.TraceSink;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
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

  private static final int STANDARD_ERROR = 2;

  private final Launch launch;
  private final OptionalLong chaosSeed;
  private final HostCpu cpu;
  private final Ptrace ptrace = new Ptrace();
  private final Tasks tasks = new Tasks(ptrace);
  private final GuestClock clock = new GuestClock(ptrace::nanosWaited);
  private final SharedLog shared;
  private final Task first;
  private final JobControl jobControl;
  private @Nullable Release release;

  /** Starts the program, and holds it before its first instruction. */
  public Recorder(Launch launch, OptionalLong chaosSeed) {
    this.chaosSeed = chaosSeed;
    this.launch = launch;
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
    shared = new SharedLog();
    first = new Launcher(ptrace, tasks, launch).start();
    jobControl = new JobControl(first.process);
  }

  public Setup setup() {
    return new Setup(cpu.vectorBytes(), chaosSeed);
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
      for (int number : launch.descriptors()) {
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
   * Runs the guest until its last process ends, the window closes or recording fails. After a
   * failure, the sink has all that is sure. This throws only if the program has yet to start.
   *
   * @param notices takes lines for the user to read at once
   */
  public Window.Fate record(
      TraceSink sink, DebugFileFinder debugFiles, Window window, Consumer<String> notices) {
    Tuning tuning = Tuning.fromSystemProperties(chaosSeed.isPresent());
    Translator translator =
        new Translator(cpu.vectorBytes(), cpu.hasWideFarPointers(), tuning.derive());
    RegisterReader registers = new RegisterReader(ptrace, cpu);
    TraceLog log =
        new TraceLog(sink, shared, translator, registers, tuning, clock, window.mostInstructions());
    RecorderContext context =
        new RecorderContext(
            tuning,
            cpu,
            ptrace,
            tasks,
            translator,
            shared,
            new CodeCaches(tuning.cacheBytes(), tuning.reuseCode()),
            registers,
            log,
            new ChangeableCode(tasks),
            new ClosingFunction(window.until()),
            clock,
            new ProcNotes(first),
            notices);
    RecordingSession session = new RecordingSession(context, sink, debugFiles, jobControl);
    Window.Fate fate = session.record(first, window, chaosSeed);
    if (!tasks.all().isEmpty()) {
      release = new Release(context, session.signals, jobControl, first.process);
      release.begin();
    }
    return fate;
  }

  /** After {@link #record}: waits for the first process, if that runs on. */
  public Outcome outcome() {
    if (release != null) {
      release.finish();
    }
    Stop end = Objects.requireNonNull(first.process.end);
    return new Outcome(end.exitCode(), end.fatalSignal());
  }

  /** Kills what is left of the guest. */
  @Override
  public void close() {
    List<Task> left = List.copyOf(tasks.all());
    left.forEach(task -> Libc.kill(task.process.pid, Signals.KILL));
    if (!left.isEmpty()) {
      tasks.take(_ -> false, true);
    }
    left.forEach(task -> task.moveTo(null));
    shared.shared.close();
    ptrace.close();
  }

  /** For a command that goes on once its recorder is closed: it gets its signals back. */
  public static void standDown() {
    JobControl.restoreDefaults();
  }
}
