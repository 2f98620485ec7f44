package dev.copal.rerun.rebuilt;

import dev.copal.base.linux.Signals;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.program.Program;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.OwnCode;
import java.util.List;

/** Words for the threads of the new run, and for what their counterparts did. */
final class Narration {
  private final Program program;
  private final LoadedFiles files;
  private final ThreadLife first;

  Narration(Program program, LoadedFiles files, ThreadLife first) {
    this.program = program;
    this.files = files;
    this.first = first;
  }

  /** By its recorded id, which is the one that it knows. */
  String nameOf(ReplayedThread thread) {
    ThreadLife life = thread.script.life;
    if (life.tid() == first.tid()) {
      return "the program";
    } else if (life.tid() != life.pid()) {
      return "thread " + life.tid();
    }
    ProcessImage image = program.recording().processes().at(life.pid(), thread.position + 1);
    String path = image == null ? "" : image.executable();
    return "process %d (%s)".formatted(life.pid(), path.substring(path.lastIndexOf('/') + 1));
  }

  /** As in {@code the program, in main at app.c:12}. */
  String who(ReplayedThread thread) {
    return nameOf(thread) + ", " + files.placeOf(thread.guest);
  }

  /** A recorded step, with its place and time. */
  String describe(Step step, ThreadLife thread) {
    String what =
        switch (step) {
          case Step.Syscall made -> program.syscallTexts().text(made.call());
          case Step.Lock lock -> LockFunctions.describe(lock.function(), lock.name());
          case Step.Signal signal -> Signals.name(signal.number());
        };
    long time = step instanceof Step.Syscall made ? made.call().time() : step.time();
    List<StackFrame> stack = program.calls().stackAt(thread.tid(), time);
    if (stack.isEmpty()) {
      return what + ", at time " + time;
    }
    StackFrame own = stack.get(OwnCode.depthIn(stack.stream().map(StackFrame::place).toList()));
    CodeAddress code = own.activation() == null ? null : own.activation().code();
    return "%s, %s, at time %d"
        .formatted(
            what, LoadedFiles.describe(own.place(), code == null ? 0 : code.elfAddress()), time);
  }

  /** How the recorded process of a thread ended, as in {@code was killed by SIGSEGV}. */
  String endOf(ThreadLife thread) {
    ProcessImage image = program.recording().processes().at(thread.pid(), thread.endTime());
    if (image != null && image.signal().isPresent()) {
      return ending(0, image.signal().getAsInt());
    }
    return image != null && image.exitCode().isPresent()
        ? ending(image.exitCode().getAsInt(), 0)
        : "was still running when the trace ended";
  }

  static String ending(int exitCode, int signal) {
    return signal != 0 ? "was killed by " + Signals.name(signal) : "exited with status " + exitCode;
  }
}
