package dev.copal.diagnosis.why;

import dev.copal.base.linux.Errno;
import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Fault;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.SystemCall;
import dev.copal.program.io.SystemCallFacts;
import dev.copal.trace.model.Change;
import dev.copal.trace.store.Trace;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Explains a signal that was sent to a process. */
final class Kills {
  private Kills() {}

  /**
   * The last recorded call that could have sent a signal to a process before a time, unless that
   * one had already been delivered.
   */
  static @Nullable SystemCall sender(
      Recording recording, ProcessImage target, int signal, long time) {
    Trace trace = recording.trace();
    for (int segment = trace.segmentAt(time);
        segment >= trace.segmentAt(target.startTime());
        segment--) {
      for (SystemCall call : recording.systemCalls().enteredIn(segment).reversed()) {
        if (call.time() < time
            && SystemCallFacts.sendsSignal(recording, call, target.pid(), signal)) {
          return wasDelivered(trace, target.pid(), signal, call.time(), time) ? null : call;
        }
      }
    }
    return null;
  }

  private static boolean wasDelivered(Trace trace, int pid, int number, long after, long before) {
    return trace.history().stream()
        .anyMatch(
            timed ->
                timed.change() instanceof Change.Signal signal
                    && signal.number() == number
                    && timed.thread().pid() == pid
                    && after < timed.time()
                    && timed.time() < before);
  }

  static void explain(Inquiry inquiry, String signal, @Nullable SystemCall sender) {
    inquiry.failsWith(signal, Fault.Plain.KILLED);
    if (sender == null) {
      inquiry.add(new Topic.NoSender(), List.of());
      return;
    }
    int pid = sender.thread().pid();
    Action action =
        signal.equals("SIGPIPE") && sender.exit() != null && sender.exit().result() == Errno.EPIPE
            ? Action.Plain.BREAKS_PIPE
            : new Action.SendsSignal(
                pid == inquiry.process.pid() ? OptionalInt.empty() : OptionalInt.of(pid),
                sender.entry().name());
    inquiry.blame(inquiry.scene.moment(inquiry.scene.tick(sender.time()), action));
  }
}
