package dev.copal.diagnosis.why;

import dev.copal.base.linux.Errno;
import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.SystemCalls;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Explains why a process exited with a status other than 0, or was still there when it was stopped.
 */
final class Exits {
  private static final Pattern EXIT = Pattern.compile("exit|_exit|_Exit|quick_exit");
  private static final int MOST_THREADS = 16;

  private Exits() {}

  /** Finds the line that chose the status, and what it had tested. */
  static Inquiry failed(Scene scene, ProcessImage process, Tick death, List<String> printed) {
    StackFrame exit = Scene.frameOf(scene.stack(death), EXIT);
    OriginStep chosen =
        exit == null
            ? null
            : Trail.of(
                    scene,
                    new Place.InRegister(death.thread().tid(), Register.at(Register.RDI), 0, 1),
                    Scene.entryTime(exit))
                .source();
    boolean known =
        chosen != null
            && !chosen.tick().byKernel()
            && chosen.tick().thread().pid() == process.pid();
    Inquiry inquiry = new Inquiry(scene, process, death);
    inquiry.headline = new Failure.Exited(process.exitCode().orElseThrow());
    new FailedCalls(inquiry).named(printed);
    if (chosen != null && known && scene.ownPlace(chosen.tick()).hasOwnSource()) {
      inquiry.failure = chosen.tick();
      Tick choice = ownTick(scene, chosen.tick());
      Moment tested = new LastTest(inquiry).before(choice);
      // A program may well be right to refuse its input.
      if (tested != null
          && tested.action() instanceof Action.FailsCall
          && new LastTest(inquiry).decided(choice)) {
        inquiry.blame(tested);
      } else {
        inquiry.suspect(tested);
      }
    }
    return inquiry;
  }

  /** The tick itself, or the call by which the program's own code led to it. */
  static Tick ownTick(Scene scene, Tick tick) {
    List<StackFrame> stack = scene.stack(tick);
    int own = Scene.ownDepth(stack);
    return own == 0 || Objects.equals(stack.getFirst().activation(), stack.get(own).activation())
        ? tick
        : scene.callOf(stack.get(own - 1), stack);
  }

  /** Shows what each thread was doing when the process was stopped from outside. */
  static void hung(Inquiry inquiry, List<Finding> findings) {
    Scene scene = inquiry.scene;
    Optional<Witness> stuck =
        findings.stream()
            .filter(finding -> finding.kind() == FindingKind.DEADLOCK)
            .map(Finding::error)
            .filter(error -> error.deed() != Deed.LOCKS_OUT_OF_ORDER)
            .findFirst();
    if (stuck.isPresent()) {
      inquiry.headline = new Failure.Deadlock();
      inquiry.failure = scene.tick(stuck.get().time());
      inquiry.evidence.clear();
      return;
    }
    List<Moment> doing = new ArrayList<>();
    for (ThreadLife life :
        scene.recording.processes().threadsAt(inquiry.process.pid(), inquiry.time()).stream()
            .limit(MOST_THREADS)
            .toList()) {
      var thread = new GuestThread(life.pid(), life.tid(), inquiry.space());
      SystemCall call = waitOf(scene, thread, inquiry.time());
      doing.add(
          new Moment(
              call != null ? call.time() : inquiry.time(),
              life.pid(),
              Scene.ownPlace(scene.stack(thread, inquiry.time())),
              call != null
                  ? new Action.Blocks(life.tid(), scene.program.syscallTexts().text(call))
                  : new Action.Runs(life.tid())));
    }
    inquiry.add(new Topic.Threads(), doing);
    if (doing.size() == 1
        && doing.getFirst().action() instanceof Action.Runs
        && inquiry.time() > scene.recording.firstTime()
        && scene.tick(inquiry.time() - 1).thread().equals(inquiry.thread())) {
      inquiry.suspect(new LastTest(inquiry).before(ownTick(scene, scene.tick(inquiry.time() - 1))));
    }
  }

  /** The thread's last call, if it did not return by itself. It may be from before the trace. */
  private static @Nullable SystemCall waitOf(Scene scene, GuestThread thread, long time) {
    SystemCalls calls = scene.recording.systemCalls();
    for (int segment = scene.recording.trace().segmentAt(time); segment >= -1; segment--) {
      for (SystemCall call :
          segment < 0 ? calls.enteredEarlier() : calls.enteredIn(segment).reversed()) {
        if (call.thread().equals(thread) && call.time() < time) {
          return call.exit() == null
                  || call.endTime() >= time
                  || Errno.isRestart(call.exit().result())
                  || call.exit().result() == Errno.EINTR
              ? call
              : null;
        }
      }
    }
    return null;
  }
}
