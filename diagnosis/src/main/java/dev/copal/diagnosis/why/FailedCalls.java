package dev.copal.diagnosis.why;

import dev.copal.base.linux.Errno;
import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.StackFrame;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the system call whose failure a later one follows from. */
final class FailedCalls {
  private static final int SEGMENTS_SEARCHED = 8;
  private static final int MOST_CALLS = 200;

  private final Inquiry inquiry;
  private final Scene scene;

  FailedCalls(Inquiry inquiry) {
    this.inquiry = inquiry;
    scene = inquiry.scene;
  }

  /**
   * The last call that the library function which takes a tick has made, if it failed. It is added
   * to the evidence.
   */
  @Nullable Moment behind(Tick tick) {
    List<StackFrame> stack = scene.stack(tick);
    int depth = Scene.ownDepth(stack);
    long since = depth == 0 ? tick.time() - 1 : scene.callOf(stack.get(depth - 1), stack).time();
    Moment failed =
        before(tick.time() + 1)
            .takeWhile(call -> call.time() >= since || call.endTime() == tick.time())
            .filter(call -> call.thread().equals(tick.thread()))
            .limit(1)
            .filter(FailedCalls::failed)
            .map(this::moment)
            .findFirst()
            .orElse(null);
    if (failed != null) {
      inquiry.add(new Topic.FailedCall(), List.of(failed));
    }
    return failed;
  }

  /**
   * Blames the call that the last printed line with an error's text speaks of. Many files are
   * looked for in vain, so a call that has a path counts only if the line names that too.
   */
  void named(List<String> printed) {
    List<SystemCall> calls =
        before(inquiry.time()).filter(FailedCalls::failed).limit(MOST_CALLS).toList();
    for (String line : printed.reversed()) {
      List<SystemCall> fitting =
          calls.stream()
              .filter(
                  call ->
                      line.toLowerCase(Locale.ROOT)
                          .contains(
                              String.valueOf(Errno.message(result(call))).toLowerCase(Locale.ROOT)))
              .toList();
      Optional<SystemCall> sure = fitting.stream().filter(call -> mentions(line, call)).findFirst();
      if (sure.isPresent()) {
        inquiry.blame(moment(sure.get()));
        return;
      }
      fitting.stream()
          .filter(call -> !isLookUpOfMessages(call))
          .findFirst()
          .ifPresent(call -> inquiry.suspect(moment(call)));
    }
  }

  private boolean mentions(String line, SystemCall call) {
    String path = scene.program.syscallTexts().path(call);
    String name = path == null ? "" : path.replaceFirst("/+$", "").replaceFirst(".*/", "");
    return path == null || (!name.isEmpty() && line.contains(name));
  }

  private boolean isLookUpOfMessages(SystemCall call) {
    return String.valueOf(scene.program.syscallTexts().path(call)).contains("/locale");
  }

  /** The process's, the latest first. */
  private Stream<SystemCall> before(long time) {
    int last = scene.recording.trace().segmentAt(time);
    return IntStream.iterate(
            last,
            segment -> segment >= Math.max(0, last - SEGMENTS_SEARCHED),
            segment -> segment - 1)
        .boxed()
        .flatMap(segment -> scene.recording.systemCalls().enteredIn(segment).reversed().stream())
        .filter(call -> call.time() < time && call.thread().pid() == inquiry.process.pid());
  }

  private static long result(SystemCall call) {
    return call.exit() == null ? 0 : call.exit().result();
  }

  private static boolean failed(SystemCall call) {
    return Errno.isError(result(call)) && !Errno.isRestart(result(call));
  }

  private Moment moment(SystemCall call) {
    return scene.moment(
        scene.tick(call.time()), new Action.FailsCall(scene.program.syscallTexts().text(call)));
  }
}
