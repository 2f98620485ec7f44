package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Role;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.Symbols;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds and explains the Rust panic that ended a process. */
final class Panics {
  static final int EXIT_CODE = 101;

  private static final Pattern BEGINS =
      Pattern.compile("(.*::)?rust_begin_unwind|std::(panicking|rt)::begin_panic(::)?(<.*)?");
  private static final Pattern MACHINERY =
      Pattern.compile(
          BEGINS.pattern()
              + "|core::panicking::.*|(core|alloc|std)::.*(_fail(ed)?(_rt)?|panic_\\w+)(<.*)?");

  /** What a panic says that only follows from an earlier one. */
  private static final Pattern CONSEQUENCE =
      Pattern.compile(
          ".*(Any \\{ \\.\\. }|PoisonError|thread panicked|cannot unwind|during cleanup).*");

  private static final int MOST_LINES = 8;

  private final Scene scene;
  private final ProcessImage process;

  Panics(Scene scene, ProcessImage process) {
    this.scene = scene;
    this.process = process;
  }

  static boolean isUnderWay(List<StackFrame> stack) {
    return stack.stream()
        .anyMatch(frame -> BEGINS.matcher(String.valueOf(frame.place().function())).matches());
  }

  /** The last panic, or the one that it follows from. */
  @Nullable Call find() {
    boolean rust =
        scene.recording.spaces().modulesOf(process.space()).stream()
            .filter(
                module ->
                    !OwnCode.isRuntime(Symbols.moduleName(module.object()))
                        || module.object().path().contains("libstd-"))
            .flatMap(module -> scene.symbols.file(module).symbols().stream())
            .anyMatch(symbol -> symbol.rawName().contains("rust_begin_unwind"));
    Call panic = rust ? before(process.endTime()) : null;
    while (panic != null && CONSEQUENCE.matcher(message(panic)).matches()) {
      Call earlier = before(panic.time());
      if (earlier == null) {
        break;
      }
      panic = earlier;
    }
    return panic;
  }

  Inquiry explain(Call panic) {
    List<StackFrame> stack = scene.stack(panic.thread(), panic.time());
    StackFrame frame = Scene.frameOf(stack, MACHINERY);
    Tick call = frame == null ? scene.tick(panic.time()) : scene.callOf(frame, stack);
    Inquiry inquiry = new Inquiry(scene, process, call);
    String message = message(panic);
    inquiry.headline = new Failure.Panic("Rust", message);
    if (frame != null && String.valueOf(frame.place().function()).endsWith("panic_bounds_check")) {
      Moment newest =
          LastTest.newest(
              Stream.<@Nullable Moment>of(
                  argument(inquiry, Role.INDEX, Register.RDI),
                  argument(inquiry, Role.LENGTH, Register.RSI)));
      // A length that changed after the index was made has left it stale.
      inquiry.blame(
          newest != null
                  && newest.action() instanceof Action.Doubtful(Action change, _)
                  && isOfLength(change)
              ? new Moment(
                  newest.time(),
                  newest.pid(),
                  newest.place(),
                  new Action.ShrinksUnderIndex(scene.libraryCall(scene.tick(newest.time()))))
              : newest);
    } else {
      Moment tested = new LastTest(inquiry).show();
      inquiry.blame(
          message.startsWith("assertion")
                  || message.contains("unwrap()")
                  || message.contains("by zero")
              ? tested
              : null);
      inquiry.blameThisLine(Action.Plain.PANICS);
    }
    return inquiry;
  }

  private static @Nullable Moment argument(Inquiry inquiry, Role what, int slot) {
    Place place = Scene.registerPlace(inquiry.thread(), slot);
    return new BadValue(inquiry).follow(what, place, inquiry.time(), BadValue.Use.NUMBER);
  }

  private @Nullable Call before(long time) {
    return scene.lastCall(
        BEGINS, thread -> thread.pid() == process.pid(), process.startTime(), time);
  }

  /** The line after "panicked at", as the standard hook printed it. */
  private String message(Call panic) {
    List<String> lines = new LastWords(scene).after(panic.thread(), panic.time(), MOST_LINES);
    for (int i = 0; i < lines.size(); i++) {
      if (lines.get(i).contains("panicked at")) {
        return lines.get(i).endsWith(":") && i + 1 < lines.size() ? lines.get(i + 1) : lines.get(i);
      }
    }
    return "";
  }

  private static boolean isOfLength(Action action) {
    return (action instanceof Action.Makes makes
            && makes.role() == Role.LENGTH
            && makes.making() == Action.Making.COMPUTED)
        || (action instanceof Action.GetsFrom from
            && from.role() == Role.LENGTH
            && from.library()
                .matches(".*::(remove|pop|truncate|clear|drain|retain|swap_remove)\\w*"));
  }
}
