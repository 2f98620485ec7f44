package dev.copal.dbt.context;

import dev.copal.dbt.guest.ChangeableCode;
import dev.copal.dbt.guest.CodeCaches;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.ProcNotes;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.instrument.Routines;
import dev.copal.instrument.Translator;
import java.util.function.Consumer;

/**
 * The parts that every stage of a recording works with.
 *
 * @param notices takes lines for the user to read at once
 */
public record RecorderContext(
    Tuning tuning,
    HostCpu cpu,
    Ptrace ptrace,
    Tasks tasks,
    Translator translator,
    SharedLog sharedLog,
    CodeCaches codeCaches,
    RegisterReader registers,
    TraceLog log,
    ChangeableCode changeableCode,
    ClosingFunction until,
    Direction direction,
    GuestClock clock,
    ProcNotes notes,
    Consumer<String> notices)
    implements Tracer {
  /** For a thread whose address space has our routines. */
  public Injector injector(Task task) {
    return new Injector(ptrace, tasks, task, Routines.SYSCALL);
  }
}
