package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Schedule;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.store.Trace;
import org.jspecify.annotations.Nullable;

/** Turns the processes and times that users name into positions, and back into words. */
final class Places {
  private final Recording recording;
  private final Trace trace;
  private final Schedule schedule;

  Places(Recording recording, Schedule schedule) {
    this.recording = recording;
    this.schedule = schedule;
    trace = recording.trace();
  }

  /** See {@link GdbServer#GdbServer}. */
  Position find(@Nullable Integer pid, @Nullable Long time) {
    if (trace.instructions() == 0) {
      throw new Refusal("the trace has no instructions");
    } else if (time == null) {
      long first = recording.firstTime();
      return schedule.first(
          pid == null
              ? imageOf(recording.threadAt(first).pid(), first)
              : imageOf(pid, Recording.NEVER));
    } else if (time < 0 || time > trace.endTime() || recording.outside(time).isPresent()) {
      throw new Refusal(
          "time %d is outside the trace, which runs from %d to %d"
              .formatted(time, recording.firstTime(), trace.endTime()));
    }
    return at(pid, Math.max(time, recording.firstTime()));
  }

  private Position at(@Nullable Integer pid, long time) {
    GuestThread running = recording.threadAt(time);
    if (pid != null && pid != running.pid()) {
      return schedule.at(imageOf(pid, time), time, pid);
    }
    ProcessImage image = imageOf(running.pid(), time + 1);
    if (time == trace.endTime()) {
      return schedule.last(image);
    }
    // The step that starts a thread or a program is shown done, as it has no state before.
    boolean starts = image.startTime() == time || !schedule.lives(image, running.tid(), time);
    return schedule.at(image, starts ? time + 1 : time, running.tid());
  }

  String describe(Position position) {
    Change.Signal signal = schedule.signalAt(position);
    return "time %d, process %d, thread %d%s"
        .formatted(
            position.time(),
            position.image().pid(),
            position.tid(),
            signal == null ? "" : ", at " + Replies.printable(signal.name()));
  }

  /** Why there is nothing before or after a program. */
  String edge(ProcessImage image, boolean backward) {
    String process = "Process " + image.pid();
    if (backward) {
      return image.startTime() < recording.firstTime()
          ? ""
          : "%s started here, by %s at time %d."
              .formatted(process, image.inherited() ? "a fork" : "an exec", image.startTime());
    } else if (image.exitCode().isPresent()) {
      return process + " exits here with status " + image.exitCode().getAsInt() + ".";
    } else if (image.signal().isPresent()) {
      return process + " is killed here by signal " + image.signal().getAsInt() + ".";
    }
    String why = Replies.printable(trace.manifest().cutShort());
    return "The trace ends here, before the process does" + (why.isEmpty() ? "." : ": " + why);
  }

  private ProcessImage imageOf(int pid, long time) {
    ProcessImage image = recording.processes().at(pid, time);
    if (image == null) {
      throw new Refusal("the trace has no process " + pid);
    }
    return image;
  }
}
