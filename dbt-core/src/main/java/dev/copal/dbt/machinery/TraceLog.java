package dev.copal.dbt.machinery;

import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.instrument.Translator;
import dev.copal.trace.Change;
import dev.copal.trace.Event;
import dev.copal.trace.GuestThread;
import dev.copal.trace.RawSegment;
import dev.copal.trace.TraceSink;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Puts translated code's records and the kernel's steps in one order, and cuts it into segments.
 */
public final class TraceLog {
  /** How far a segment may grow past its size to keep one {@code rep} instruction whole. */
  private static final int LARGEST_SEGMENT_BYTES = 32 << 20;

  private final TraceSink sink;
  private final SharedLog shared;
  private final Translator translator;
  private final RegisterReader registers;
  private final int segmentBytes;
  private final InstructionLimit limit;

  /** The threads whose registers this segment has given. */
  private final Set<GuestThread> checkpointed = new HashSet<>();

  private RawSegment segment;
  private boolean closed;
  private boolean limitReached;
  private @Nullable Task current;
  private @Nullable GuestThread currentIdentity;

  public TraceLog(
      TraceSink sink,
      SharedLog shared,
      Translator translator,
      RegisterReader registers,
      Tuning tuning,
      long mostInstructions) {
    this.sink = sink;
    this.shared = shared;
    this.translator = translator;
    this.registers = registers;
    this.segmentBytes = Math.min(tuning.segmentBytes(), sink.largestSegment());
    limit = new InstructionLimit(translator, mostInstructions);
    segment = sink.take();
  }

  /** Says that a stopped thread runs next, with its registers if the segment lacks them. */
  public void resume(Task task) {
    switchTo(task);
    if (!checkpointed.contains(currentIdentity)) {
      checkpoint(task);
    }
  }

  /** Lets translated code log this much more. */
  public void allow(int bytes) {
    shared.drainTo(segment);
    shared.allow(Math.min(bytes, segmentBytes) & -Long.BYTES);
  }

  public boolean canGrow() {
    return segment.bytes() < LARGEST_SEGMENT_BYTES;
  }

  /** Notes a stopped thread's registers, for history to be checked against. */
  public void checkpoint(Task task) {
    checkpoint(task, registers.all(task));
  }

  /** For a thread that is about to go where its registers cannot be read. */
  public void leavingReach(Task task) {
    if (sink.dropsOldest()) {
      keepRegisters(task);
    }
  }

  public void keepRegisters(Task task) {
    task.keptRegisters = registers.all(task);
  }

  public void checkpointAsKept(Task task) {
    checkpoint(task, Objects.requireNonNull(task.keptRegisters));
  }

  public boolean limitReached() {
    return limitReached;
  }

  /** Whether nothing more will be kept. */
  public boolean isClosed() {
    return closed || sink.isClosed();
  }

  /** Adds the record of a block that translated code left to us. */
  public void append(long[] record) {
    shared.drainTo(segment);
    int at = segment.extend(record.length);
    System.arraycopy(record, 0, segment.log(), at, record.length);
  }

  public void remark(long pc, Change change) {
    add(new Event.Remark(pc, change));
  }

  public void step(Task task, long pc, List<Change> changes) {
    switchTo(task);
    add(new Event.KernelStep(pc, changes));
    if (changes.stream().anyMatch(Change.RegistersSet.class::isInstance)) {
      checkpointed.add(task.identity());
    }
  }

  /** The thread has ended, or is no longer who it was. */
  public void forget(Task task) {
    checkpointed.remove(task.identity());
    if (task.equals(current)) {
      current = null;
      currentIdentity = null;
    }
  }

  public void cutIfFull() {
    shared.drainTo(segment);
    enforceLimit();
    if (segment.bytes() >= segmentBytes) {
      cut();
    }
  }

  public void cut() {
    if (current != null && current.state == Task.State.READY) {
      try {
        checkpoint(current);
      } catch (Ptrace.Gone _) {
        // It was killed, so there is nothing to check.
      }
    }
    flush();
  }

  /** Hands over what there is. Whatever is logged after this is dropped. */
  public void close() {
    flush();
    closed = true;
  }

  private void flush() {
    pauseCurrent();
    shared.drainTo(segment);
    enforceLimit();
    submit();
  }

  private void enforceLimit() {
    if (!closed && limit.cuts(segment)) {
      submit();
      closed = true;
      limitReached = true;
    }
  }

  private void submit() {
    if (!closed && !segment.isEmpty()) {
      segment.seal(translator.blocks());
      sink.submit(segment);
      segment = sink.take();
    }
    segment.clear();
    limit.segmentStarted();
    checkpointed.clear();
  }

  private void checkpoint(Task task, long[] slots) {
    switchTo(task);
    add(new Event.Checkpoint(slots));
    checkpointed.add(task.identity());
  }

  private void switchTo(Task task) {
    if (!task.equals(current)) {
      pauseCurrent();
      current = task;
      currentIdentity = task.identity();
      add(new Event.Switch(currentIdentity));
    }
  }

  private void pauseCurrent() {
    if (current != null) {
      add(new Event.Pause(current.pc()));
      current = null;
    }
  }

  private void add(Event event) {
    shared.drainTo(segment);
    segment.add(event);
  }
}
