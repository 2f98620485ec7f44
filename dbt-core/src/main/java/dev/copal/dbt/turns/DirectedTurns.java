package dev.copal.dbt.turns;

import dev.copal.dbt.context.Direction;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Stop;
import dev.copal.instrument.GuestCode;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.x86.HardwareReading;
import dev.copal.x86.ir.Lifted;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Leaves the order of threads to a director. It is asked only once every call and every death that
 * is under way has ended, so that no choice depends on how fast the kernel is.
 */
final class DirectedTurns implements Turns {
  private final Tasks tasks;
  private final Direction direction;
  private final TraceLog log;
  private final Translator translator;
  private @Nullable Task running;

  DirectedTurns(RecorderContext context) {
    tasks = context.tasks();
    log = context.log();
    translator = context.translator();
    direction = context.direction();
  }

  @Override
  public void add(Task task) {
    if (task.equals(running)) {
      running = null;
      List<Change> changes = direction.turnEnded(task, preempts(task));
      if (!changes.isEmpty()) {
        log.step(task, task.pc(), changes);
      }
    }
  }

  @Override
  public boolean isEmpty() {
    for (Task task : tasks.all()) {
      if (task.state != Task.RunState.READY && !waitsForChild(task)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public @Nullable Stop pendingStop() {
    return isEmpty() ? tasks.take(_ -> true, true) : null;
  }

  @Override
  public Task next() {
    Task task = direction.next();
    running = task;
    return task;
  }

  @Override
  public int turnBytes() {
    return tasks.isAlone() ? FairTurns.LONE_TURN_BYTES : FairTurns.TURN_BYTES;
  }

  @Override
  public GuestCode cut(CodeCache cache, GuestCode code) {
    Block.Origin origin = code.origin();
    cache.target(origin.pc()).watched |= direction.stopsAt(origin.object(), origin.offset());
    for (Lifted instruction :
        HardwareReading.mayBeIn(code.bytes()) ? translator.lift(code) : List.<Lifted>of()) {
      int start = code.offset() + (int) (instruction.pc() - origin.pc());
      int end = code.offset() + (int) (instruction.nextPc() - origin.pc());
      HardwareReading reading = HardwareReading.of(Arrays.copyOfRange(code.bytes(), start, end));
      if (reading != null && direction.stopsAfter(reading, origin.object(), instruction.nextPc())) {
        cache.target(instruction.nextPc()).watched = true;
        return new GuestCode(
            origin, Arrays.copyOf(code.bytes(), end), code.offset(), code.changeable());
      }
    }
    return code;
  }

  @Override
  public boolean preempts(Task task) {
    return task.space().cache.target(task.pc()).watched;
  }

  /** Whether a thread is in a {@code vfork} whose child has neither ended nor started a program. */
  private boolean waitsForChild(Task task) {
    return task.state == Task.RunState.IN_SYSCALL
        && tasks.all().stream().anyMatch(other -> task.equals(other.vforkParent));
  }
}
