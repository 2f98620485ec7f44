package dev.copal.index.verify;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.scan.Pass;
import dev.copal.index.scan.Scan;
import dev.copal.index.scan.ScannedSegment;
import dev.copal.index.tables.Index;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Trace;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks a whole trace: registers on other threads, a few segments ahead, and memory in order. */
public final class Verifier implements Pass<RegisterCheck> {
  private final MemoryCheck memory;
  private final Map<Integer, long[]> registers = new HashMap<>();
  private long checkpoints;
  private @Nullable Disagreement first;

  private Verifier(Recording recording) {
    memory = new MemoryCheck(recording);
  }

  @Override
  public Supplier<RegisterCheck> map(ScannedSegment segment) {
    RegisterCheck check = new RegisterCheck(segment.info());
    segment.observe(Replay.Detail.REGISTERS, check::see);
    return () -> check;
  }

  @Override
  public void fold(ScannedSegment segment, RegisterCheck check) {
    first = earlier(check.joinTo(registers), memory.check(segment.decoded()));
    checkpoints += check.checkpoints;
  }

  @Override
  public boolean isDone() {
    return first != null;
  }

  /** Throws a {@link TraceException} that names the file if one is damaged. */
  public static Verdict verify(Recording recording, Progress progress) {
    Trace trace = recording.trace();
    trace.contents().check();
    trace.addedDebugFiles().check();
    Verifier pass = new Verifier(recording);
    new Scan(trace, trace::segment).run(progress, pass);
    if (pass.first != null) {
      return new Verdict.Disagrees(pass.first.time(), describe(recording, pass.first));
    }
    return new Verdict.Agrees(
        pass.memory.reads,
        pass.checkpoints,
        pass.memory.exempt,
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
      String text = tick.byKernel() ? "in the kernel" : tick.text();
      place = ", %s pc 0x%x (%s)".formatted(relation, tick.pc(), text);
    }
    return "time %d, pid %d, tid %d%s: %s"
        .formatted(found.time(), found.thread().pid(), found.thread().tid(), place, found.what());
  }
}
