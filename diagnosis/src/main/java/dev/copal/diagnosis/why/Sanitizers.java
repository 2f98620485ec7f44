package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Allocation;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Explains an exit or an abort by which a sanitizer ends its report. */
final class Sanitizers {
  private static final Pattern REPORTS =
      Pattern.compile(
          "__(a|m|t|ub)san(_report|_handle|_warning|::Report).*|__sanitizer::(Die|Abort).*");
  private static final Pattern ACCESS = Pattern.compile("__asan_report_(load|store).*");
  private static final int LINES_SEARCHED = 200;

  private Sanitizers() {}

  /** Null if no sanitizer is reporting at the tick. */
  static @Nullable Inquiry explain(Scene scene, ProcessImage process, Tick death) {
    List<StackFrame> stack = scene.stack(death);
    int own = Scene.ownDepth(stack);
    if (own == 0
        || stack.subList(0, own).stream()
            .noneMatch(
                frame -> REPORTS.matcher(String.valueOf(frame.place().function())).matches())) {
      return null;
    }
    StackFrame entered = stack.get(own - 1);
    Inquiry inquiry = new Inquiry(scene, process, scene.callOf(entered, stack));
    inquiry.headline =
        new Failure.SanitizerReport(
            new LastWords(scene)
                .after(death.thread(), inquiry.time(), LINES_SEARCHED).stream()
                    .filter(
                        line -> line.contains("Sanitizer: ") || line.contains("runtime error: "))
                    .findFirst()
                    .map(
                        line ->
                            line.replaceFirst(
                                ".*(?:Sanitizer|runtime error): (.*?)( on .*| at pc .*)?$", "$1"))
                    .orElse(""));
    if (ACCESS.matcher(String.valueOf(entered.place().function())).matches()) {
      long address = scene.register(inquiry.thread(), Register.RDI, inquiry.time());
      Allocation block = scene.addresses.blockAt(inquiry.space(), address, inquiry.time());
      inquiry.blame(
          block != null && block.isFreedAt(inquiry.time())
              ? new Misuse(scene).usedAfterFree(block, inquiry.failure)
              : null);
      new BlockLives(scene).describe(inquiry, address, inquiry.failure);
    } else {
      // The call that it intercepted may be a finding.
      inquiry.failure = scene.tick(Math.max(inquiry.time(), Scene.entryTime(entered)));
    }
    inquiry.blameThisLine(new Action.MakesRefusedCall("the sanitizer"));
    return inquiry;
  }
}
