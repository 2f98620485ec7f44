package dev.copal.dbt.window;

import dev.copal.base.linux.Signals;
import dev.copal.dbt.FunctionFinder;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.Window;
import dev.copal.dbt.context.Tracer;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.DeathMark;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.Stop;
import dev.copal.instrument.Detour;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Trampoline;
import dev.copal.trace.model.Register;
import org.jspecify.annotations.Nullable;

/**
 * Waits for the Nth call of a function in a guest that runs natively. It patches the function with
 * {@link Detour}s, and keeps the guest from ever seeing an address in their trampolines.
 */
final class CallWatch {
  final CallCounter counter;

  /** Why the function cannot be watched, once that has turned out. */
  @Nullable RecordingFailure failure;

  private final Tracer context;
  private final Ptrace ptrace;
  private final Patcher patcher;
  private final @Nullable Novelty novelty;

  /** With {@code only}, the calls in known contexts do not count. */
  CallWatch(
      Tracer context,
      FunctionFinder function,
      long number,
      Window.Start.@Nullable NewContext only) {
    this.context = context;
    ptrace = context.ptrace();
    novelty = only == null ? null : new Novelty(only, context.sharedLog());
    patcher = new Patcher(function, number > 1, novelty, !ptrace.traceesSurvive());
    counter = new CallCounter(context.sharedLog(), number);
  }

  /** Gets ready to wait, while no thread runs. */
  void begin() {
    counter.reset();
    counter.setContended(!context.tasks().isAlone());
    if (novelty != null) {
      novelty.restore();
    }
    if (ptrace.traceesSurvive()) {
      DeathMark.watch(context.sharedLog().shared.memory().asSlice(Trampoline.TRACER - Layout.DATA));
    }
  }

  /** For the first thread to stop in a space that has been running, or been recorded. */
  void patchRunning(Task task, NativeSpace space, Injector injector) {
    try {
      if (!space.hasData) {
        injector.detachAll();
        injector.attach(context.sharedLog().shared, Layout.DATA, 0);
      }
    } catch (RecordingFailure e) {
      failure = e;
      return;
    }
    patchNewModules(task, space, injector);
  }

  /** For a thread that is stopped as its exec returns. */
  void programStarted(Task task, NativeSpace space) {
    Registers registers = ptrace.registers(task.tid);
    try (Injector injector = Injector.borrowing(ptrace, context.tasks(), task, space.memory)) {
      patchNewModules(task, space, injector);
    }
    ptrace.setRegisters(task.tid, registers);
  }

  /**
   * Sees to a thread that has stopped, with any signal among its held ones. Takes ours out of
   * those, and changes the registers so that the program never sees a trampoline.
   *
   * @param staying whether it will not run natively again
   * @return whether it is at the start of the Nth call, or the watch has failed
   */
  boolean stopped(Task task, NativeSpace space, Registers registers, boolean staying) {
    NativeSpace.Patch patch = space.patchAt(registers.pc());
    if (patch == null) {
      return false;
    }
    Trampoline trampoline = patch.trampoline();
    if (!trampoline.contains(registers.pc())) {
      if (!takeOurs(task, Signals.TRAP)) {
        return false;
      }
      registers.setPc(trampoline.address + Trampoline.START);
    } else if (trampoline.waitsAt(registers.pc())
        || (trampoline.testsAt(registers.pc())
            && (takeOurs(task, Signals.SEGV) || takeOurs(task, Signals.BUS)))) {
      space.memory.write(registers.get(Register.RSP) - Trampoline.MARK_DEPTH, new byte[Long.BYTES]);
      leave(space, trampoline, registers);
      if (staying) {
        return false;
      } else if (trampoline.detour.action == Detour.Action.STOP) {
        try (Injector injector =
            new Injector(ptrace, context.tasks(), task, trampoline.syscallPc())) {
          patchNewModules(task, space, injector);
        }
        if (failure != null) {
          return true;
        }
      } else if ((novelty != null && trampoline.test != null)
          ? novelty.isNew(task.tid, space.memory, registers, trampoline.test)
          : !counter.letsPass(registers.get(Register.RSP))) {
        return true;
      }
      registers.setPc(trampoline.body());
    }
    if (staying || !task.heldSignals.isEmpty()) {
      if (staying
          || trampoline.detour.leavesIntact(
              trampoline.resumePointOf(registers.pc(), registers.flags()).pc())) {
        leave(space, trampoline, registers);
      } else {
        space.pinned = true;
      }
    }
    return false;
  }

  private void patchNewModules(Task task, NativeSpace space, Injector injector) {
    try {
      patcher.patchNewModules(task, space, injector);
    } catch (RecordingFailure e) {
      failure = e;
    }
  }

  private void leave(NativeSpace space, Trampoline trampoline, Registers registers) {
    Trampoline.ResumePoint place = trampoline.resumePointOf(registers.pc(), registers.flags());
    long sp = registers.get(Register.RSP);
    for (int i = 0; i < place.saved(); i++) {
      registers.set(
          Trampoline.SAVED_REGISTERS.get(i), space.memory.readLong(sp - (i + 1L) * Long.BYTES));
    }
    registers.set(Register.RSP, sp + place.pushed());
    registers.setPc(place.pc());
    registers.setSyscallNumber(Registers.NO_SYSCALL);
    if (place.counted()) {
      counter.refund();
    }
  }

  /**
   * Takes away a signal that our code has raised, and says whether there was one. Another stop can
   * be reported first, while it is still pending.
   */
  private boolean takeOurs(Task task, int signal) {
    while (!task.heldSignals.removeIf(held -> held.number() == signal && held.isFault())) {
      if (!Proc.hasSignal(task.tid, "SigPnd", signal)
          || Proc.hasSignal(task.tid, "SigBlk", signal)) {
        return false;
      }
      ptrace.resume(task.tid, Ptrace.Resume.FREELY, 0);
      if (context.tasks().await(task).reason() == Stop.Reason.SIGNAL) {
        task.heldSignals.add(ptrace.signalInfo(task.tid));
      }
    }
    return true;
  }
}
