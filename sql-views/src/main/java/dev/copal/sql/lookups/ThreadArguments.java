package dev.copal.sql.lookups;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Processes;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.ThreadState;
import dev.copal.sql.duckdb.Arguments;
import dev.copal.sql.duckdb.SqlType;
import dev.copal.trace.model.GuestThread;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The process or thread that a look-up is about, from its {@code pid :=} and {@code tid :=}. */
public final class ThreadArguments {
  /** The types of those two, which are the last parameters of a look-up and may be NULL. */
  public static final List<SqlType.Simple> PARAMETERS = List.of(BIGINT, BIGINT);

  private final Recording recording;
  private final OptionalLong pid;
  private final OptionalLong tid;

  /** Takes the pid from the argument at {@code place}, and the tid from the next. */
  public ThreadArguments(Recording recording, Arguments arguments, int place) {
    this.recording = recording;
    pid = arguments.getOptionalLong(place);
    tid = arguments.getOptionalLong(place + 1);
  }

  /** The address space just before a tick. */
  public int space(long time) throws SQLException {
    requireInside(time);
    return isNamed() ? image(time).space() : recording.spaceAt(time);
  }

  /** The program that the process runs just before a tick. */
  public ProcessImage program(long time) throws SQLException {
    ProcessImage image = recording.processes().at(at(time).pid(), time);
    if (image == null) {
      throw new SQLException("the trace has no process");
    }
    return image;
  }

  /** The last program of the named process, or else of the first. */
  public ProcessImage lastImage() throws SQLException {
    return image(Recording.NEVER);
  }

  /** The process that was named, or that of the thread that was. */
  OptionalInt namedPid() throws SQLException {
    return isNamed() ? OptionalInt.of(lastImage().pid()) : OptionalInt.empty();
  }

  OptionalInt namedTid() throws SQLException {
    return tid.isPresent() ? OptionalInt.of(anyTid()) : OptionalInt.empty();
  }

  /** The named thread, or else the main thread of {@link #lastImage}. */
  public int anyTid() throws SQLException {
    int main = lastImage().pid();
    return (int) tid.orElse(main);
  }

  /** For a process, its thread that runs then, or else its oldest that lives. */
  public ThreadAtTime at(long time) throws SQLException {
    int space = space(time);
    GuestThread running = recording.threadAt(time);
    int process = isNamed() ? image(time).pid() : running.pid();
    if (tid.isPresent() || process == running.pid()) {
      return new ThreadAtTime(time, process, (int) tid.orElse(running.tid()), space);
    }
    List<ThreadLife> living = recording.processes().threadsAt(process, time);
    return new ThreadAtTime(
        time, process, living.isEmpty() ? process : living.getFirst().tid(), space);
  }

  /** Those of the thread that {@link #at} gives. */
  public @Nullable ThreadState registers(long time) throws SQLException {
    requireInside(time);
    boolean running =
        tid.isEmpty() && (pid.isEmpty() || image(time).pid() == recording.threadAt(time).pid());
    return running
        ? recording.registers().at(time)
        : recording.registers().of(at(time).tid(), time);
  }

  private void requireInside(long time) throws SQLException {
    Optional<String> outside = recording.outside(time);
    if (outside.isPresent()) {
      throw new SQLException(outside.get());
    }
  }

  private boolean isNamed() {
    return pid.isPresent() || tid.isPresent();
  }

  private ProcessImage image(long time) throws SQLException {
    Processes processes = recording.processes();
    if (processes.all().isEmpty()) {
      throw new SQLException("the trace has no process");
    }
    long wanted = pid.orElse(processes.all().getFirst().pid());
    if (tid.isPresent()) {
      long id = tid.getAsLong();
      ThreadLife thread = id == (int) id ? processes.thread((int) id, time) : null;
      if (thread == null) {
        throw new SQLException("the trace has no thread " + id);
      } else if (pid.isPresent() && thread.pid() != wanted) {
        throw new SQLException("thread " + id + " is not in process " + wanted);
      }
      wanted = thread.pid();
    }
    ProcessImage image = wanted == (int) wanted ? processes.at((int) wanted, time) : null;
    if (image == null) {
      throw new SQLException("the trace has no process " + wanted);
    }
    return image;
  }
}
