package dev.copal.dbt.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.Stop;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Routines;
import dev.copal.trace.model.Register;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

/** What is left to code that has got out of its translation. */
class ConfinementTest {
  private static final int STANDARD_INPUT = 0;

  @Test
  void aProcessHasOnlyOurMemoryAndOneDescriptor() {
    withProcess(
        (_, task) -> {
          assertThat(Proc.descriptors(task.tid)).containsExactly(STANDARD_INPUT);
          assertThat(Proc.maps(task.tid))
              .filteredOn(region -> !region.name().startsWith("[v"))
              .isNotEmpty()
              .allMatch(region -> Layout.overlaps(region.start(), region.end()));
        });
  }

  @Test
  void aSystemCallOfItsOwnKillsIt() {
    withProcess(
        (processes, task) -> {
          Registers registers = task.registers().copy();
          registers.setPc(Routines.SYSCALL);
          registers.set(Register.RAX, Syscall.GETPID);
          processes.ptrace.setRegisters(task.tid, registers);
          processes.ptrace.resume(task.tid, Ptrace.Resume.FREELY, 0);

          Stop end = processes.tasks.take(stop -> stop.reason() != Stop.Reason.EXITING, true);
          processes.tasks.remove(task);
          task.moveTo(null);

          assertThat(end.reason()).isEqualTo(Stop.Reason.ENDED);
          assertThat(end.fatalSignal()).isEqualTo(Signals.SYS);
        });
  }

  /** The tracer waits for any child of its thread, so that is a new one. */
  private static void withProcess(BiConsumer<Confinement, Task> check) {
    CompletableFuture.runAsync(
            () -> {
              try (Confinement processes = new Confinement(STANDARD_INPUT)) {
                check.accept(processes, processes.empty(1, ByteString.EMPTY));
              }
            },
            job -> new Thread(job).start())
        .join();
  }
}
