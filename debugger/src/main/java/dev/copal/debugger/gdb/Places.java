package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Schedule;
import dev.copal.trace.model.Change;
import dev.copal.trace.store.Trace;

/** Puts positions into words, for gdb's console. */
final class Places {
  private final Recording recording;
  private final Trace trace;
  private final Schedule schedule;

  Places(Recording recording, Schedule schedule) {
    this.recording = recording;
    this.schedule = schedule;
    trace = recording.trace();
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
}
