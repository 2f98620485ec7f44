package dev.copal.index.verify;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.scan.Ahead;
import dev.copal.index.tables.Index;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Trace;
import dev.copal.x86.Disassembler;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks a whole trace: registers on other threads, a few segments ahead, and memory in order. */
public final class Verifier {
  private Verifier() {}

  /** Throws a {@link TraceException} that names the file if one is damaged. */
  public static Verdict verify(Recording recording, Progress progress) {
    Trace trace = recording.trace();
    trace.contents().check();
    MemoryCheck memory = new MemoryCheck(recording);
    Map<Integer, long[]> registers = new HashMap<>();
    ThreadLocal<Replay> replays = ThreadLocal.withInitial(Replay::new);
    int total = trace.segments().size();
    long checkpoints = 0;
    try (Ahead<RegisterCheck> ahead =
        new Ahead<>(total, number -> new RegisterCheck(trace.segment(number), replays.get()))) {
      for (int done = 1; done <= total; done++) {
        RegisterCheck next = ahead.next();
        Disagreement first = earlier(next.joinTo(registers), memory.check(next.segment));
        if (first != null) {
          return new Verdict.Disagrees(first.time(), describe(recording, first));
        }
        checkpoints += next.checkpoints;
        progress.report(done, total);
      }
    }
    return new Verdict.Agrees(
        memory.reads,
        checkpoints,
        memory.exempt,
        trace.history().stream().filter(timed -> timed.change() instanceof Change.Warning).toList(),
        recording.systemCalls().countWithUnknownWrites(),
        checkIndex(trace));
  }

  private static boolean checkIndex(Trace trace) {
    try {
      return Index.check(trace);
    } catch (TraceException e) {
      throw new TraceException(e.getMessage() + " ('copal index' rebuilds it)", e);
    }
  }

  private static @Nullable Disagreement earlier(
      @Nullable Disagreement one, @Nullable Disagreement other) {
    return one == null || (other != null && other.time() < one.time()) ? other : one;
  }

  private static String describe(Recording recording, Disagreement found) {
    // A checkpoint may come after the last instruction that its thread runs for a while.
    Tick tick = recording.tickAt(found.time());
    String relation = "at";
    if (tick == null || !tick.thread().equals(found.thread())) {
      tick = recording.tickAt(found.time() - 1);
      relation = "after";
    }
    String place = "";
    if (tick != null && tick.thread().equals(found.thread())) {
      Block block = tick.block();
      String text =
          block == null
              ? "in the kernel"
              : Disassembler.text(block.codeOf(tick.instruction()), tick.pc());
      place = ", %s pc 0x%x (%s)".formatted(relation, tick.pc(), text);
    }
    return "time %d, pid %d, tid %d%s: %s"
        .formatted(found.time(), found.thread().pid(), found.thread().tid(), place, found.what());
  }
}
