package dev.copal.rerun.diverge;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Futex;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.Halt;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.Sandbox;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadState;
import dev.copal.program.Program;
import dev.copal.program.divert.Diversion;
import dev.copal.program.io.StandardStream;
import dev.copal.rerun.follow.InputSites;
import dev.copal.rerun.follow.Printer;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MappingTable;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A {@link Diversion} in a sandbox, on a thread of its own, since ptrace needs one. */
public final class SandboxDiversion implements Diversion {
  private static final long INSTRUCTIONS_PER_SYSCALL = 50_000;
  private static final long SPARE_STACK_BYTES = 1 << 20;

  private final ExecutorService tracer =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("copal-call").daemon().factory());
  private final GuestThread thread;
  private final long time;
  private final Sandbox sandbox;
  private final FreeRunning running;
  private BiConsumer<StandardStream, byte[]> printing = (_, _) -> {};

  /** See {@link Diversion.Source#open}. */
  public SandboxDiversion(Program program, GuestThread thread, long time) {
    this.thread = thread;
    this.time = time;
    Recording recording = program.recording();
    RecordedInputs inputs = new RecordedInputs(recording, new InputSites(recording), time);
    try {
      sandbox = ask(() -> new Sandbox(program.trace()));
    } catch (RuntimeException e) {
      tracer.shutdown();
      throw e;
    }
    running =
        ask(
            () ->
                new FreeRunning(
                    program,
                    sandbox,
                    inputs,
                    (stream, bytes) -> printing.accept(stream, bytes),
                    null));
    try {
      if (!ask(() -> restore(recording))) {
        throw new IllegalArgumentException(
            "thread %d does not live at time %d".formatted(thread.tid(), time));
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  @Override
  public ThreadState registers() {
    return ask(() -> new ThreadState(sandbox.pc(thread), sandbox.registers(thread)));
  }

  @Override
  public void setRegisters(ThreadState state) {
    ask(
        () -> {
          sandbox.apply(thread, List.of(new Change.RegistersSet(state.slots(), false)));
          sandbox.jump(thread, state.rip());
          return true;
        });
  }

  @Override
  public byte[] read(long address, int length) {
    return ask(() -> sandbox.read(thread.space(), address, length));
  }

  @Override
  public boolean write(long address, byte[] bytes) {
    return read(address, bytes.length).length == bytes.length
        && ask(
            () -> {
              sandbox.apply(thread, List.of(new Change.MemoryWrite(address, bytes)));
              return true;
            });
  }

  @Override
  public End run(
      Set<Long> breakpoints, long mostInstructions, BiConsumer<StandardStream, byte[]> output) {
    printing = output;
    return ask(() -> runFor(breakpoints, mostInstructions));
  }

  @Override
  public void close() {
    ask(
        () -> {
          sandbox.close();
          return true;
        });
    tracer.shutdown();
  }

  private boolean restore(Recording recording) {
    Restoration.restore(recording, time, life -> life.tid() == thread.tid(), sandbox);
    if (sandbox.knows(thread)) {
      extendStack();
    }
    return sandbox.knows(thread);
  }

  /** So that functions can be called even where the main thread has overflowed its stack. */
  private void extendStack() {
    MappingTable mappings = sandbox.mappings(thread.space());
    long pointer = sandbox.general(thread)[Register.RSP];
    long start = (pointer - SPARE_STACK_BYTES) & -Mapping.PAGE_SIZE;
    Mapping above =
        mappings.all().stream().filter(each -> each.end() > start).findFirst().orElse(null);
    if (above != null
        && above.name().equals("[stack]")
        && above.start() > start
        && above.start() - pointer < SPARE_STACK_BYTES) {
      sandbox.apply(
          thread,
          List.of(
              new Change.Mapped(
                  new Mapping(
                      start,
                      above.start(),
                      Mapping.READ | Mapping.WRITE,
                      false,
                      MemoryObject.NONE,
                      0,
                      above.name()))));
    }
  }

  private End runFor(Set<Long> breakpoints, long most) {
    for (long end = sandbox.instructions() + most; ; end -= INSTRUCTIONS_PER_SYSCALL) {
      Halt halt = running.run(thread, end - sandbox.instructions(), breakpoints, time);
      if (halt instanceof Halt.Paused || halt instanceof Halt.AtBreakpoint) {
        // The next run would pass a breakpoint that the last instruction has just reached.
        return breakpoints.contains(sandbox.pc(thread)) ? new AtBreakpoint() : new Paused();
      }
      SystemCall call = running.callOf(thread, time);
      switch (halt.equals(new Halt.AtSyscall(false)) ? answer(call) : null) {
        case Improviser.Returns returns -> {
          running.enter(call);
          running.complete(call, returns);
        }
        case Improviser.Exits(int status) -> {
          return new Stuck("it exits with status " + status);
        }
        case Improviser.Raises(int signal) -> {
          return new Stuck("it sends itself " + Signals.name(signal));
        }
        case null -> {
          boolean waits =
              halt instanceof Halt.AtSyscall
                  && call.entry().number() == Syscall.FUTEX
                  && Futex.waits(call.entry().arguments());
          return new Stuck(
              waits
                  ? "it waits for a lock or another thread, and no other thread runs"
                  : running.explain(thread, halt, time));
        }
      }
    }
  }

  /** What a call writes to descriptor 1 or 2 is shown, even if the program had redirected it. */
  private Improviser.@Nullable Answer answer(SystemCall call) {
    Improviser.Answer answer = running.improviser.answer(call);
    long number = call.entry().number();
    long[] arguments = call.entry().arguments();
    if (answer == null && (number == Syscall.WRITE || number == Syscall.WRITEV)) {
      for (StandardStream stream : StandardStream.values()) {
        if (stream.descriptor() == (int) arguments[0]) {
          byte[] bytes =
              running.printer.bytesOf(
                  call,
                  number == Syscall.WRITE
                      ? Math.clamp(arguments[2], 0, Printer.MOST_BYTES)
                      : Printer.MOST_BYTES);
          printing.accept(stream, bytes);
          return new Improviser.Returns(bytes.length, List.of());
        }
      }
    }
    return answer;
  }

  private <T> T ask(Supplier<T> work) {
    try {
      return CompletableFuture.supplyAsync(work, tracer).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof RecordingFailure failure) {
        throw new IllegalArgumentException(failure.getMessage(), failure);
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }
}
