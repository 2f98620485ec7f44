package dev.copal.dbt;

import dev.copal.dbt.guest.ChangeableCode;
import dev.copal.dbt.guest.Cores;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.kernel.Lifecycle;
import dev.copal.dbt.kernel.SignalDelivery;
import dev.copal.dbt.kernel.SyscallHandler;
import dev.copal.dbt.kernel.SyscallReturns;
import dev.copal.dbt.launch.Interruption;
import dev.copal.dbt.launch.JobControl;
import dev.copal.dbt.launch.Launcher;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Signals;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.machinery.Machinery;
import dev.copal.dbt.machinery.RegisterReader;
import dev.copal.dbt.machinery.TraceLog;
import dev.copal.dbt.machinery.Tuning;
import dev.copal.dbt.machinery.Until;
import dev.copal.dbt.memory.MemoryCalls;
import dev.copal.dbt.memory.ObjectStore;
import dev.copal.dbt.memory.Openings;
import dev.copal.dbt.memory.ProgramImage;
import dev.copal.dbt.run.Scheduler;
import dev.copal.dbt.syscalls.Syscall;
import dev.copal.dbt.turns.Turns;
import dev.copal.dbt.window.Adoption;
import dev.copal.dbt.window.NativeRun;
import dev.copal.dbt.window.Release;
import dev.copal.instrument.Translator;
import dev.copal.trace.Setup;
import dev.copal.trace.TraceSink;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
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
    shared = new SharedLog();
    first = new Launcher(ptrace, tasks, launch).start();
    jobControl = new JobControl(first.process);
  }

  public Setup setup() {
    return new Setup(cpu.vectorBytes(), chaosSeed);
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
    try (Descriptor nothing = Descriptor.open("/dev/null", true)) {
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
   * Runs the guest until its last process ends or the window closes. After a failure, the sink has
   * all that is sure.
   */
  public Window.Fate record(TraceSink sink, DebugFileFinder debugFiles, Window window) {
    Tuning tuning = Tuning.fromSystemProperties();
    Translator translator =
        new Translator(cpu.vectorBytes(), cpu.hasWideFarPointers(), tuning.derive());
    RegisterReader registers = new RegisterReader(ptrace, cpu);
    TraceLog log =
        new TraceLog(sink, shared, translator, registers, tuning, window.mostInstructions());
    Until until = new Until(window.until());
    Machinery machinery =
        new Machinery(
            tuning,
            cpu,
            ptrace,
            tasks,
            translator,
            shared,
            registers,
            log,
            new ChangeableCode(tasks),
            until);
    ObjectStore objects = new ObjectStore(sink, machinery, debugFiles);
    MemoryCalls memory = new MemoryCalls(machinery, objects);
    SyscallReturns returns = new SyscallReturns(log);
    SignalDelivery signals = new SignalDelivery(machinery, returns, jobControl);
    Lifecycle lifecycle =
        new Lifecycle(machinery, new ProgramImage(machinery, objects), memory, jobControl);
    Openings openings = new Openings(machinery, sink, objects);
    Cores cores = new Cores(tasks);
    SyscallHandler syscalls =
        new SyscallHandler(machinery, signals, returns, lifecycle, memory, cores);
    List<Task> threads = List.of(first);
    try {
      if (window.start() instanceof Window.Start.AtOnce) {
        lifecycle.startProgram(first, first.tid, List.of());
      } else {
        NativeRun before = new NativeRun(machinery, jobControl, window.start());
        threads =
            open(window, before, new Adoption(machinery, objects, lifecycle, openings, signals));
        if (threads.isEmpty()) {
          return new Window.Fate.NeverOpened(before.calls());
        } else if (window.start() instanceof Window.Start.AtCall) {
          until.except(threads.getFirst());
        }
      }
      if (tuning.shareCore()) {
        cores.share();
      }
      Turns turns = Turns.of(machinery, chaosSeed);
      new Scheduler(machinery, turns, signals, syscalls, lifecycle, jobControl, openings)
          .run(threads);
    } catch (RecordingFailure failure) {
      log.close();
      throw failure;
    } finally {
      cores.release();
      objects.close();
    }
    log.close();
    boolean runsOn = !tasks.all().isEmpty();
    if (runsOn) {
      release = new Release(machinery, signals, jobControl);
      release.begin();
    }
    if (log.limitReached()) {
      return new Window.Fate.ReachedInstructions();
    }
    return until.wasReached()
        ? new Window.Fate.ReachedFunction()
        : runsOn ? new Window.Fate.SinkClosed() : new Window.Fate.StayedOpen();
  }

  /** After {@link #record}: waits for the first process, if that runs on. */
  public Outcome outcome() {
    if (release != null) {
      release.finish(first.process);
    }
    Stop end = Objects.requireNonNull(first.process.end);
    return new Outcome(end.exitCode(), end.fatalSignal());
  }

  /** Returns the threads that the window opens on, or none if the guest ends first. */
  private List<Task> open(Window window, NativeRun before, Adoption adoption) {
    if (window.start() instanceof Window.Start.AtSignal(int signal)) {
      jobControl.openWindowOn(signal);
    }
    try {
      List<NativeRun.Halted> threads = before.run(first);
      jobControl.windowOpened(tasks);
      if (!threads.isEmpty()) {
        adoption.adopt(threads);
      }
      return threads.stream().map(NativeRun.Halted::task).toList();
    } catch (Ptrace.Gone _) {
      throw new RecordingFailure("the program was killed while the window was being opened");
    }
  }

  /** Kills what is left of the guest. */
  @Override
  public void close() {
    List<Task> left = List.copyOf(tasks.all());
    left.forEach(task -> Signals.send(task.process.pid, Signals.KILL));
    if (!left.isEmpty()) {
      tasks.take(_ -> false, true);
    }
    left.forEach(task -> task.moveTo(null));
    shared.shared.close();
  }
}
