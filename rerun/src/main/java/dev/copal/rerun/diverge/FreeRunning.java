package dev.copal.rerun.diverge;

import dev.copal.base.Cancellation;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.dbt.Halt;
import dev.copal.dbt.Sandbox;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.program.Program;
import dev.copal.rerun.Printing;
import dev.copal.rerun.Request;
import dev.copal.rerun.follow.Printer;
import dev.copal.rerun.follow.RerunLog;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs the threads of a sandbox wherever their code leads, and logs that if there is a log. */
final class FreeRunning {

  final Printer printer;
  final Improviser improviser;
  private final Program program;
  private final Sandbox sandbox;
  private final RecordedInputs inputs;
  private final @Nullable RerunLog log;

  /** The thread that took the latest tick, unless its turn has been ended. */
  private @Nullable GuestThread turnHolder;

  FreeRunning(
      Program program,
      Sandbox sandbox,
      RecordedInputs inputs,
      Printing printing,
      @Nullable RerunLog log) {
    this.program = program;
    this.sandbox = sandbox;
    this.inputs = inputs;
    this.log = log;
    printer = new Printer(program, sandbox, printing);
    improviser = new Improviser(sandbox, printer);
    sandbox.feed(new long[0]);
  }

  /**
   * Runs a thread until it halts for another reason than an input, or has run some instructions.
   *
   * @param horizon see {@link RecordedInputs#next}
   */
  Halt run(GuestThread thread, long most, Set<Long> breakpoints, long horizon) {
    long end = sandbox.instructions() + most;
    while (sandbox.instructions() < end && (log == null || !log.isClosed())) {
      Cancellation.check();
      Halt halt = sandbox.run(thread, end - sandbox.instructions(), breakpoints, logFor(thread));
      long[] words =
          halt instanceof Halt.NeedsInput ? inputs.next(thread, sandbox.pc(thread), horizon) : null;
      if (words != null) {
        sandbox.feed(words);
      } else if (!(halt instanceof Halt.Paused)) {
        return halt;
      }
    }
    return new Halt.Paused();
  }

  /** The call that a thread has halted at, as if it were made at a time of the recording. */
  SystemCall callOf(GuestThread thread, long time) {
    long[] registers = sandbox.general(thread);
    long number = registers[Register.RAX];
    Change.SyscallEntry entry =
        new Change.SyscallEntry(number, SyscallTable.name(number), Request.argumentsIn(registers));
    return new SystemCall(time, Recording.NEVER, thread, sandbox.pc(thread), entry, null);
  }

  Request requestOf(SystemCall call) {
    return new Request(
        call, (address, length) -> sandbox.read(call.thread().space(), address, length));
  }

  /** Takes a thread past the instruction that makes a call. */
  void enter(SystemCall call) {
    RawSegment into = logFor(call.thread());
    if (log != null) {
      log.checkpoint(call.thread());
      log.remark(call.thread(), call.pc(), call.entry());
    }
    sandbox.pass(call.thread(), List.of(), into);
  }

  void complete(SystemCall call, Improviser.Returns answer) {
    List<Change> changes = new ArrayList<>(answer.changes());
    changes.add(new Change.RegisterWrite(Register.RAX, answer.result()));
    changes.add(new Change.SyscallReturn(call.thread().tid(), answer.result(), true));
    step(call.thread(), new Event.KernelStep(call.pc(), changes));
  }

  void step(GuestThread thread, Event.KernelStep step) {
    giveTurnTo(thread);
    sandbox.apply(thread, step.changes());
    if (log != null) {
      log.step(thread, step);
    }
  }

  /** Why a thread cannot go on from a halt, as a clause. */
  String explain(GuestThread thread, Halt halt, long time) {
    return switch (halt) {
      case Halt.Fault fault when isOurs(thread, fault) ->
          "it reads memory at 0x%x whose contents the trace does not have"
              .formatted(fault.address());
      case Halt.Fault fault when fault.signal() == Signals.ILL && sandbox.otherCpu().isPresent() ->
          "it gets SIGILL; " + sandbox.otherCpu().get();
      case Halt.Fault fault -> "it gets " + Signals.name(fault.signal());
      case Halt.AtSyscall(boolean i386) ->
          i386
              ? "it makes a system call by int 0x80"
              : "it asks the kernel for " + requestOf(callOf(thread, time)).text();
      case Halt.NeedsInput _ ->
          "it reads the clock or asks the CPU, in code that never runs in this trace";
      case Halt.Unsupported(String why) -> why;
      case Halt.Paused _, Halt.AtBreakpoint _ -> "it has reached its limit of instructions";
    };
  }

  /** Whether a fault is only for want of what some memory held. */
  boolean isOurs(GuestThread thread, Halt.Fault fault) {
    Mapping mapping = sandbox.mappings(thread.space()).at(fault.address());
    MemoryObject object =
        mapping == null ? null : program.recording().spaces().object(mapping.object());
    return fault.signal() == Signals.SEGV
        && object != null
        && object.kind() == MemoryObject.Kind.UNKNOWN;
  }

  private @Nullable RawSegment logFor(GuestThread thread) {
    giveTurnTo(thread);
    return log == null ? null : log.forRun(thread);
  }

  /** See {@link Change.SwitchedOut}. */
  private void giveTurnTo(GuestThread thread) {
    GuestThread outgoing = turnHolder;
    turnHolder = thread;
    if (log == null) {
      return;
    }
    log.cutIfFull();
    if (outgoing != null && !outgoing.equals(thread) && sandbox.knows(outgoing)) {
      log.step(
          outgoing, new Event.KernelStep(sandbox.pc(outgoing), List.of(new Change.SwitchedOut())));
    }
  }
}
