package dev.copal.rerun.follow;

import dev.copal.dbt.Sandbox;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.TraceSink;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Builds the raw segments of a trace from what runs in a sandbox. */
public final class RerunLog {
  private static final int SEGMENT_BYTES = Integer.getInteger("copal.segmentBytes", 8 << 20);

  private final TraceSink sink;
  private final Sandbox sandbox;
  private final LongSupplier micros;
  private final Set<GuestThread> checkpointed = new HashSet<>();
  private RawSegment segment;
  private @Nullable GuestThread current;

  /** {@code micros} gives the real time of the next tick, as a {@link Change.Clock} has it. */
  public RerunLog(TraceSink sink, Sandbox sandbox, LongSupplier micros) {
    this.sink = sink;
    this.sandbox = sandbox;
    this.micros = micros;
    segment = sink.take();
    sandbox.setLogging(true);
  }

  /** Where the records of a thread's next instructions go. */
  public RawSegment forRun(GuestThread thread) {
    switchTo(thread);
    if (!checkpointed.contains(thread)) {
      checkpoint(thread);
    }
    return segment;
  }

  public void checkpoint(GuestThread thread) {
    switchTo(thread);
    segment.add(new Event.Checkpoint(sandbox.registers(thread)));
    checkpointed.add(thread);
  }

  public void remark(GuestThread thread, long pc, Change change) {
    switchTo(thread);
    segment.add(new Event.Remark(pc, change));
  }

  /** For a step that the sandbox has taken. */
  public void step(GuestThread thread, Event.KernelStep step) {
    switchTo(thread);
    segment.add(step);
    if (step.changes().stream().anyMatch(Change.RegistersSet.class::isInstance)) {
      checkpointed.add(thread);
    }
  }

  public void readClock(GuestThread thread) {
    remark(thread, 0, reading());
  }

  /** Whether the sink keeps nothing more, as after a full disk. */
  public boolean isClosed() {
    return sink.isClosed();
  }

  public void cutIfFull() {
    if (segment.bytes() >= SEGMENT_BYTES) {
      cut();
    }
  }

  public void cut() {
    if (segment.isEmpty()) {
      return;
    }
    if (current != null && sandbox.knows(current)) {
      checkpoint(current);
    }
    pause();
    segment.add(new Event.Remark(0, reading()));
    segment.seal(sandbox.blocks());
    sink.submit(segment);
    segment = sink.take();
    checkpointed.clear();
  }

  private Change reading() {
    return new Change.Clock(micros.getAsLong(), Change.Clock.NO_CALL);
  }

  private void switchTo(GuestThread thread) {
    if (!thread.equals(current)) {
      pause();
      current = thread;
      segment.add(new Event.Switch(thread));
    }
  }

  private void pause() {
    if (current != null && sandbox.knows(current)) {
      segment.add(new Event.Pause(sandbox.pc(current)));
    }
    current = null;
  }
}
