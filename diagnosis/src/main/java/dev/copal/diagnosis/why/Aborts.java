package dev.copal.diagnosis.why;

import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.origin.Place;
import dev.copal.symbols.demangle.Demangler;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.regex.Pattern;

/** Explains a SIGABRT that a process sent itself, by the calls that were open. */
final class Aborts {
  private static final Pattern ASSERT = Pattern.compile("(__GI_)?__assert_fail");
  private static final Pattern LIBRARY_ASSERT = Pattern.compile("std::__glibcxx_assert_fail");
  private static final Pattern PROTECTOR = Pattern.compile("__stack_chk_fail(_local)?");
  private static final Pattern FORTIFY = Pattern.compile("(__GI_)?__(chk|fortify)_fail");
  private static final Pattern ABORT = Pattern.compile("(__GI_)?(abort|raise)|std::terminate");
  private static final Pattern THROW = Pattern.compile("__cxa_throw");
  private static final Pattern THROWING = Pattern.compile("__cxa_throw|std::__throw_\\w+");

  private final Scene scene;
  private final ProcessImage process;
  private final Tick death;
  private final List<String> printed;

  Aborts(Scene scene, ProcessImage process, Tick death, List<String> printed) {
    this.scene = scene;
    this.process = process;
    this.death = death;
    this.printed = printed;
  }

  Inquiry explain() {
    List<StackFrame> stack = scene.stack(death);
    StackFrame frame;
    if (Scene.allocatorIn(stack) != null) {
      Inquiry findings = new Inquiry(scene, process, death);
      String fault = new HeapDamage(findings).explain();
      findings.headline =
          "SIGABRT: the allocator stopped the program" + (fault == null ? "" : " for " + fault);
      return findings;
    } else if ((frame = Scene.frameOf(stack, ASSERT)) != null) {
      return assertion(frame, Register.RDI);
    } else if ((frame = Scene.frameOf(stack, LIBRARY_ASSERT)) != null) {
      return assertion(frame, Register.RCX);
    } else if ((frame = Scene.frameOf(stack, PROTECTOR)) != null) {
      Inquiry findings = atCallOf(frame, stack);
      new SmashedStack(findings).canary();
      findings.headline = "SIGABRT: " + findings.headline;
      return findings;
    } else if (Scene.frameOf(stack, FORTIFY) != null) {
      Inquiry findings = new Inquiry(scene, process, death);
      findings.headline = "SIGABRT: a check of _FORTIFY_SOURCE failed";
      findings.blameThisLine("makes the call that " + scene.libraryCall(death) + " refused");
      return findings;
    }
    boolean uncaught =
        Scene.frameOf(stack, THROW) != null
            || printed.stream().anyMatch(line -> line.contains("terminate called after throwing"));
    Call thrown =
        uncaught
            ? scene.lastCall(THROW, death.thread()::equals, process.startTime(), death.time())
            : null;
    return thrown != null ? exception(thrown) : plain(stack);
  }

  private Inquiry assertion(StackFrame frame, int textRegister) {
    long entry = Scene.entryTime(frame);
    Inquiry findings = atCallOf(frame, scene.stack(death));
    long text = scene.register(death.thread(), textRegister, entry);
    findings.headline =
        "SIGABRT: the assertion `" + scene.string(findings.space(), text, entry) + "` failed";
    findings.blame(new LastTest(findings).show());
    return findings;
  }

  private Inquiry exception(Call thrown) {
    List<StackFrame> stack = scene.stack(thrown.thread(), thrown.time());
    StackFrame outermost = Scene.frameOf(stack, THROWING);
    Inquiry findings =
        outermost == null
            ? new Inquiry(scene, process, scene.tick(thrown.time()))
            : atCallOf(outermost, stack);
    Place name = new Place.InMemory(findings.space(), thrown.argument(1) + Long.BYTES, Long.BYTES);
    String mangled =
        scene.string(findings.space(), scene.value(name, thrown.time()), thrown.time());
    findings.headline = "SIGABRT: an uncaught C++ exception of type " + typeName(mangled);
    String library = scene.libraryCall(findings.failure);
    findings.blameThisLine(
        library == null ? "throws it" : "calls " + library + ", which throws it");
    new LastTest(findings).show();
    return findings;
  }

  private static String typeName(String mangled) {
    String type = mangled.replaceFirst("^\\*", "");
    return Demangler.signature("_ZTI" + type).replaceFirst("^typeinfo for |^_ZTI", "");
  }

  private Inquiry plain(List<StackFrame> stack) {
    StackFrame frame = Scene.frameOf(stack, ABORT);
    Inquiry findings = frame == null ? new Inquiry(scene, process, death) : atCallOf(frame, stack);
    findings.headline =
        "SIGABRT: "
            + (frame == null
                ? "sent by the process itself"
                : frame.place().function() + " was called");
    if (frame != null && scene.libraryCall(findings.failure) == null) {
      findings.blameThisLine("calls " + frame.place().function());
      new LastTest(findings).show();
    }
    return findings;
  }

  private Inquiry atCallOf(StackFrame frame, List<StackFrame> stack) {
    return new Inquiry(scene, process, scene.callOf(frame, stack));
  }
}
