package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Fault;
import dev.copal.diagnosis.scene.Scene;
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

  private static final Pattern TERMINATE = Pattern.compile("std::terminate");
  private static final Pattern CATCH = Pattern.compile("__cxa_begin_catch");
  private static final String SIGNAL = "SIGABRT";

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
      Inquiry inquiry = new Inquiry(scene, process, death);
      Fault fault = new HeapDamage(inquiry).explain();
      inquiry.failsWith(SIGNAL, fault == null ? Fault.Plain.ALLOCATOR_ABORT : fault);
      return inquiry;
    } else if ((frame = Scene.frameOf(stack, ASSERT)) != null) {
      return assertion(frame, Register.RDI);
    } else if ((frame = Scene.frameOf(stack, LIBRARY_ASSERT)) != null) {
      return assertion(frame, Register.RCX);
    } else if ((frame = Scene.frameOf(stack, PROTECTOR)) != null) {
      Inquiry inquiry = atCallOf(frame, stack);
      inquiry.failsWith(SIGNAL, new SmashedStack(inquiry).canary());
      return inquiry;
    } else if ((frame = Scene.frameOf(stack, FORTIFY)) != null) {
      Inquiry inquiry = new Inquiry(scene, process, death);
      inquiry.failsWith(SIGNAL, Fault.Plain.FORTIFY_CHECK);
      inquiry.suspect(new LastTest(inquiry).before(scene.callOf(frame, stack)));
      inquiry.blameThisLine(new Action.MakesRefusedCall(scene.libraryCall(death)));
      return inquiry;
    }
    boolean uncaught =
        Scene.frameOf(stack, THROW) != null
            || printed.stream().anyMatch(line -> line.contains("terminate called after throwing"));
    Call thrown =
        uncaught
            ? scene.lastCall(THROW, death.thread()::equals, process.startTime(), death.time())
            : null;
    if (thrown != null) {
      return exception(thrown);
    }
    frame = Scene.frameOf(stack, TERMINATE);
    return frame != null ? terminated(frame, stack) : plain(stack);
  }

  private Inquiry assertion(StackFrame frame, int textRegister) {
    long entry = Scene.entryTime(frame);
    Inquiry inquiry = atCallOf(frame, scene.stack(death));
    long text = scene.register(death.thread(), textRegister, entry);
    inquiry.failsWith(SIGNAL, new Fault.Assertion(scene.string(inquiry.space(), text, entry)));
    inquiry.blame(new LastTest(inquiry).show());
    return inquiry;
  }

  private Inquiry exception(Call thrown) {
    List<StackFrame> stack = scene.stack(thrown.thread(), thrown.time());
    StackFrame outermost = Scene.frameOf(stack, THROWING);
    Inquiry inquiry =
        outermost == null
            ? new Inquiry(scene, process, scene.tick(thrown.time()))
            : atCallOf(outermost, stack);
    inquiry.failsWith(SIGNAL, new Fault.UncaughtException(typeOf(thrown)));
    inquiry.blameThisLine(new Action.Throws(scene.libraryCall(inquiry.failure)));
    new LastTest(inquiry).show();
    return inquiry;
  }

  /** A destructor that calls {@code std::terminate} may itself run only because of an exception. */
  private Inquiry terminated(StackFrame frame, List<StackFrame> stack) {
    Inquiry inquiry = plain(stack);
    long entry = Scene.entryTime(frame);
    Call thrown = scene.lastCall(THROW, death.thread()::equals, process.startTime(), entry);
    if (thrown != null
        && scene.lastCall(CATCH, death.thread()::equals, thrown.time(), entry) == null) {
      inquiry.failsWith(SIGNAL, new Fault.TerminateWhileUnwinding(typeOf(thrown)));
      inquiry.blame(
          scene.moment(
              scene.tick(thrown.time()), new Action.ThrowsPast(scene.ownPlace(inquiry.failure))));
    } else if (stack.stream()
        .anyMatch(each -> String.valueOf(each.place().function()).endsWith("thread::~thread"))) {
      inquiry.blameThisLine(Action.Plain.DESTROYS_RUNNING_THREAD);
    }
    return inquiry;
  }

  private String typeOf(Call thrown) {
    int space = thrown.thread().space();
    Place name = new Place.InMemory(space, thrown.argument(1) + Long.BYTES, Long.BYTES);
    return typeName(scene.string(space, scene.value(name, thrown.time()), thrown.time()));
  }

  private static String typeName(String mangled) {
    // GCC marks the name of a type that is local to its file with a star.
    return Demangler.type(mangled.startsWith("*") ? mangled.substring(1) : mangled);
  }

  private Inquiry plain(List<StackFrame> stack) {
    StackFrame frame = Scene.frameOf(stack, ABORT);
    Inquiry inquiry = frame == null ? new Inquiry(scene, process, death) : atCallOf(frame, stack);
    String function = frame == null ? null : frame.place().function();
    inquiry.failsWith(SIGNAL, new Fault.Abort(function));
    if (function != null && scene.libraryCall(inquiry.failure) == null) {
      inquiry.blameThisLine(new Action.Calls(function));
      new LastTest(inquiry).show();
    }
    return inquiry;
  }

  private Inquiry atCallOf(StackFrame frame, List<StackFrame> stack) {
    return new Inquiry(scene, process, scene.callOf(frame, stack));
  }
}
