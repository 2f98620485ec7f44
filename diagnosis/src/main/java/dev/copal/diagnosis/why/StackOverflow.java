package dev.copal.diagnosis.why;

import dev.copal.diagnosis.why.Explanation.Moment;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.SourcePlace;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A fault just below a stack that recursion or a huge frame has used up. */
final class StackOverflow {
  /** A function may use this much below the stack pointer, or probe it. */
  private static final int BELOW_POINTER = Mapping.PAGE_SIZE;

  private static final int FEWEST_REPEATS = 20;
  private static final long LARGEST_FRAME = 1L << 40;

  private final Inquiry findings;

  StackOverflow(Inquiry findings) {
    this.findings = findings;
  }

  /** Returns false, having found nothing, if the fault is of another kind. */
  boolean explain(String signal, long address) {
    Scene scene = findings.scene;
    long sp = scene.register(findings.thread(), Register.RSP, findings.time());
    List<StackFrame> stack = findings.stack();
    List<StackFrame.Activation> frames =
        stack.stream()
            .map(StackFrame::activation)
            .filter(a -> a != null && a.cfa().isPresent())
            .toList();
    if (frames.isEmpty()
        || Faults.isNull(address)
        || address < sp - BELOW_POINTER
        || address >= frames.getFirst().cfa().getAsLong()
        || frames.getFirst().cfa().getAsLong() - sp > LARGEST_FRAME) {
      return false;
    }
    long used = frames.getLast().cfa().getAsLong() - sp;
    findings.headline =
        "%s: stack overflow, with %s in %s"
            .formatted(signal, Words.count(used, "byte"), Words.count(stack.size(), "frame"));
    Map<SourcePlace, Integer> counts = new LinkedHashMap<>();
    stack.forEach(frame -> counts.merge(frame.place(), 1, Integer::sum));
    var commonest = Collections.max(counts.entrySet(), Map.Entry.comparingByValue());
    StackFrame largest = Collections.max(stack, Comparator.comparingLong(StackOverflow::size));
    if (commonest.getValue() >= FEWEST_REPEATS && size(largest) < used / 2) {
      StackFrame first =
          stack.reversed().stream()
              .filter(f -> f.place().equals(commonest.getKey()))
              .findFirst()
              .orElseThrow();
      blame(
          first,
          "recursion: this call is on the stack " + Words.count(commonest.getValue(), "time"));
    } else {
      blame(largest, "its frame takes " + Words.count(size(largest), "byte"));
    }
    return true;
  }

  private void blame(StackFrame frame, String text) {
    long time = frame.activation() == null ? findings.time() : frame.activation().leftTime();
    time = Math.max(time, findings.scene.recording.firstTime());
    findings.blame(new Moment(time, findings.process.pid(), frame.place(), text));
  }

  private static long size(StackFrame frame) {
    StackFrame.Activation activation = frame.activation();
    return activation == null ? 0 : activation.cfa().orElse(activation.sp()) - activation.sp();
  }
}
