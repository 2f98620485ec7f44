package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Fault;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.program.addresses.Addresses;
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

  private final Inquiry inquiry;

  StackOverflow(Inquiry inquiry) {
    this.inquiry = inquiry;
  }

  /** Returns false, having found nothing, if the fault is of another kind. */
  boolean explain(String signal, long address) {
    Scene scene = inquiry.scene;
    long sp = scene.register(inquiry.thread(), Register.RSP, inquiry.time());
    List<StackFrame> stack = inquiry.stack();
    List<StackFrame.Activation> frames =
        stack.stream()
            .map(StackFrame::activation)
            .filter(a -> a != null && a.cfa().isPresent())
            .toList();
    if (frames.isEmpty()
        || Addresses.isNull(address)
        || address < sp - BELOW_POINTER
        || address >= frames.getFirst().cfa().getAsLong()
        || frames.getFirst().cfa().getAsLong() - sp > LARGEST_FRAME) {
      return false;
    }
    long used = frames.getLast().cfa().getAsLong() - sp;
    inquiry.failsWith(signal, new Fault.StackOverflow(used, stack.size()));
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
      blame(first, new Action.Recurses(commonest.getValue()));
    } else {
      blame(largest, new Action.TakesFrame(size(largest)));
    }
    return true;
  }

  private void blame(StackFrame frame, Action action) {
    long time = frame.activation() == null ? inquiry.time() : frame.activation().leftTime();
    time = Math.max(time, inquiry.scene.recording.firstTime());
    inquiry.blame(new Moment(time, inquiry.process.pid(), frame.place(), action));
  }

  private static long size(StackFrame frame) {
    StackFrame.Activation activation = frame.activation();
    return activation == null ? 0 : activation.cfa().orElse(activation.sp()) - activation.sp();
  }
}
