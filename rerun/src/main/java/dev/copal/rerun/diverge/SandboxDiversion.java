package dev.copal.rerun.diverge;

import dev.copal.base.linux.Signals;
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
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** A {@link Diversion} in a sandbox, on a thread of its own, since ptrace needs one. */
public final class SandboxDiversion implements Diversion {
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
    sandbox = ask(() -> new Sandbox(program.trace()));
    running =
        ask(
            () -> {
              Restoration.restore(recording, time, life -> life.tid() == thread.tid(), sandbox);
              return new FreeRunning(
                  program,
                  sandbox,
                  inputs,
                  (stream, bytes) -> printing.accept(stream, bytes),
                  null);
            });
    if (!sandbox.knows(thread)) {
      close();
      throw new IllegalArgumentException(
          "thread %d does not live at time %d".formatted(thread.tid(), time));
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
    return ask(() -> runFor(breakpoints, sandbox.instructions() + mostInstructions));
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

  private End runFor(Set<Long> breakpoints, long limit) {
    while (true) {
      Halt halt = running.run(thread, limit - sandbox.instructions(), breakpoints, time);
      SystemCall call = running.callOf(thread, time);
      Improviser.Answer answer =
          halt.equals(new Halt.AtSyscall(false)) ? running.improviser.answer(call) : null;
      switch (answer) {
        case Improviser.Returns returns -> {
          running.enter(call);
          running.complete(call, returns);
        }
        case Improviser.Exits(int status) -> {
          return new Stuck("it exits with status " + status);
        }
        case Improviser.Raises(int signal) -> {
          return new Signalled(signal, "it sends itself " + Signals.name(signal));
        }
        case null -> {
          String why = running.explain(thread, halt, time);
          return switch (halt) {
            case Halt.AtBreakpoint _ -> new AtBreakpoint();
            case Halt.Fault fault when !running.isOurs(thread, fault) ->
                new Signalled(fault.signal(), why);
            default -> new Stuck(why);
          };
        }
      }
    }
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
