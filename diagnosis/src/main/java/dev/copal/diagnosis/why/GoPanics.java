package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.StackFrame;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Explains the panic that ended a Go program. */
final class GoPanics {
  static final int EXIT_CODE = 2;

  private static final Pattern BEGINS = Pattern.compile("runtime\\.(gopanic|fatal|throw)");
  private static final Pattern BOUNDS = Pattern.compile("runtime\\.goPanicIndexU?");
  private static final int MOST_LINES = 8;

  private GoPanics() {}

  /** Null unless the process is Go's, and has panicked. */
  static @Nullable Call find(Scene scene, ProcessImage process) {
    List<LoadedModule> modules = scene.recording.spaces().modulesOf(process.space());
    Call panic =
        modules.isEmpty() || !scene.symbols.file(modules.getFirst()).isGo()
            ? null
            : scene.lastCall(
                BEGINS,
                thread -> thread.pid() == process.pid(),
                process.startTime(),
                process.endTime());
    return panic == null || message(scene, panic).isEmpty() ? null : panic;
  }

  static Inquiry explain(Scene scene, ProcessImage process, Call panic) {
    List<StackFrame> stack = scene.stack(panic.thread(), panic.time());
    Timed fault =
        stack.stream().noneMatch(frame -> "runtime.sigpanic".equals(frame.place().function()))
                && !message(scene, panic).contains("nil pointer")
            ? null
            : scene.recording.trace().history().reversed().stream()
                .filter(
                    timed ->
                        timed.time() < panic.time()
                            && timed.thread().equals(panic.thread())
                            && timed.change() instanceof Change.Signal signal
                            && signal.fault())
                .findFirst()
                .orElse(null);
    int own = Scene.ownDepth(stack);
    Inquiry inquiry =
        new Inquiry(
            scene,
            process,
            fault != null
                ? scene.tick(fault.time())
                : own == 0 ? scene.tick(panic.time()) : scene.callOf(stack.get(own - 1), stack));
    if (fault != null) {
      new Faults(inquiry, (Change.Signal) fault.change()).explain();
    } else if (Scene.frameOf(stack, BOUNDS) != null) {
      inquiry.blame(new LastTest(inquiry).show());
    } else if (own > 0) {
      new LastTest(inquiry).show();
      inquiry.blameThisLine(Action.Plain.PANICS);
    }
    inquiry.headline = new Failure.Panic("Go", message(scene, panic));
    return inquiry;
  }

  private static String message(Scene scene, Call panic) {
    return new LastWords(scene)
        .after(panic.thread(), panic.time(), MOST_LINES).stream()
            .filter(line -> line.matches("(panic|fatal error): .*"))
            .findFirst()
            .map(line -> line.substring(line.indexOf(':') + 2))
            .orElse("");
  }
}
