package dev.copal.dbt.context;

import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Style;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.TraceSink;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Builds the raw log of a trace. It puts the records of translated code and the steps of the kernel
 * in one order, and cuts that into segments, which it hands to the {@link TraceSink}.
 */
public final class TraceLog implements AutoCloseable {
  /** How far a segment may grow past its size to keep one {@code rep} instruction whole. */
  private static final int LARGEST_SEGMENT_BYTES = 32 << 20;

  /** The longest that anything waits to be written, and so the most that a kill can lose. */
  private static final long LONGEST_UNSAVED_NANOS = Duration.ofSeconds(1).toNanos();

  /** A rerun is handed the inputs of a turn all at once, so they have to fit its room for them. */
  private static final int INPUT_BYTES = Layout.CALL_BYTES / 2;

  private final TraceSink sink;
  private final GuestClock clock;
  private final SharedLog shared;
  private final Translator translator;
  private final RegisterReader registers;
  private final int segmentBytes;
  private final double instructionsPerByte;
  private final InstructionLimit limit;
  private final QuickCallRecords quickCalls;

  /** The threads whose registers this segment has given. */
  private final Set<GuestThread> checkpointed = new HashSet<>();

  private RawSegment segment;
  private boolean closed;
  private boolean limitReached;
  private @Nullable Task current;
  private @Nullable GuestThread currentIdentity;

  /** The thread that took the latest tick, unless its turn has been ended. */
  private @Nullable Task turnHolder;

  /** When the segment got its first event, by the guest's clock. */
  private long unsavedSince;

  private long latestMicros;

  /** Whether the current thread has run lightly since its registers were last hashed. */
  private boolean digestDue;

  private Consumer<Change> listener = _ -> {};

  public TraceLog(
      TraceSink sink,
      SharedLog shared,
      Translator translator,
      RegisterReader registers,
      Tuning tuning,
      GuestClock clock,
      long mostInstructions) {
    this.clock = clock;
    this.sink = sink;
    this.shared = shared;
    this.translator = translator;
    this.registers = registers;
    this.segmentBytes = Math.min(tuning.segmentBytes(), sink.largestSegment());
    limit = new InstructionLimit(translator, mostInstructions);
    quickCalls =
        new QuickCallRecords(shared, translator, this::reading, change -> listener.accept(change));
    instructionsPerByte = tuning.instructionsPerByte();
    segment = sink.take();
    setLight(tuning.light());
  }

  public boolean isLight() {
    return segment.light;
  }

  /** Switches between light and full recording. The segment must have no instructions yet. */
  public void setLight(boolean light) {
    segment.light = light;
    translator.setStyle(light ? Style.LIGHT : Style.FULL);
    shared.allowInstructions(Integer.MAX_VALUE);
  }

  /** Has every change that is logged from now on passed on, but for most of quick calls. */
  public void listen(Consumer<Change> listener) {
    this.listener = listener;
  }

  /** Says that a stopped thread runs next, with its registers if the segment lacks them. */
  public void resume(Task task) {
    giveTurnTo(task);
    if (!checkpointed.contains(currentIdentity)) {
      checkpoint(task);
    }
  }

  /** Lets translated code log this much more, or run for as long as that stands for. */
  public void allow(int bytes) {
    drain();
    if (isLight()) {
      digest();
      shared.allow(INPUT_BYTES);
      shared.allowInstructions((int) (Math.min(bytes, segmentBytes) * instructionsPerByte));
    } else {
      shared.allow(Math.min(bytes, segmentBytes) & -Long.BYTES);
    }
  }

  public boolean canGrow() {
    return segment.bytes() < LARGEST_SEGMENT_BYTES;
  }

  /** Logs all of a stopped thread's registers, against which a replay can be checked. */
  public void checkpoint(Task task) {
    checkpoint(task, registers.all(task));
  }

  /**
   * Copies the registers of a thread that is about to enter a call or a group stop, where ptrace
   * cannot read them. Only a trace that has parts needs that, for its next opening.
   */
  public void keepRegistersIfNeeded(Task task) {
    if (sink.hasParts()) {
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
    drain();
    if (isLight()) {
      segment.add(new Event.Ran(1));
    } else {
      segment.add(record);
    }
    turnHolder = current;
  }

  /** Logs what only a light segment has. */
  public void addIfLight(Supplier<Event.Light> event) {
    if (isLight()) {
      add(event.get());
    }
  }

  /** Logs a change that takes no tick, such as the entry of a system call. */
  public void remark(long pc, Change change) {
    if (change instanceof Change.SyscallEntry) {
      digest();
    }
    listener.accept(change);
    add(new Event.Remark(pc, change));
  }

  /** Logs the real time of the next tick. A segment's end and each {@link #step} have theirs. */
  public void readClock() {
    remark(0, reading(Change.Clock.NO_CALL));
  }

  /** Logs a step of the kernel, which takes one tick of the thread. */
  public void step(Task task, long pc, List<Change> changes) {
    giveTurnTo(task);
    List<Change> timed = new ArrayList<>(changes);
    boolean returns = false;
    for (Change change : changes) {
      returns |= change instanceof Change.SyscallReturn;
      listener.accept(change);
    }
    timed.add(reading(returns ? task.callTimer.take() : Change.Clock.NO_CALL));
    add(new Event.KernelStep(pc, timed));
    turnHolder = task;
    if (changes.stream().anyMatch(Change.RegistersSet.class::isInstance)) {
      checkpointed.add(task.identity());
      addIfLight(() -> new Event.At(task.pc()));
    }
  }

  /** Forgets a thread that has ended, or whose exec gives it a new identity. */
  public void forget(Task task) {
    checkpointed.remove(task.identity());
    turnHolder = task.equals(turnHolder) ? null : turnHolder;
    if (task.equals(current)) {
      current = null;
      currentIdentity = null;
    }
  }

  public void cutIfDue() {
    drain();
    enforceLimit();
    if (segment.bytes() >= segmentBytes || nanosUntilDue() <= 0) {
      cut();
    }
  }

  /** How long it is until the segment should be written although it is not full. */
  public long nanosUntilDue() {
    return segment.isEmpty()
        ? Long.MAX_VALUE
        : unsavedSince + LONGEST_UNSAVED_NANOS - clock.nanos();
  }

  public void cut() {
    if (current != null && current.state == Task.RunState.READY) {
      try {
        checkpoint(current);
      } catch (Ptrace.Gone _) {
        // It was killed, so there is nothing to check.
      }
    }
    flush();
  }

  /** Hands over what there is. Whatever is logged after this is dropped. */
  @Override
  public void close() {
    try {
      flush();
    } finally {
      closed = true;
    }
  }

  private void flush() {
    pauseCurrent();
    drain();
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
      segment.add(new Event.Remark(0, reading(Change.Clock.NO_CALL)));
      segment.seal(translator.blocks());
      boolean light = isLight();
      sink.submit(segment);
      segment = sink.take();
      segment.light = light;
    }
    segment.clear();
    limit.segmentStarted();
    checkpointed.clear();
  }

  static long microsNow() {
    Instant now = Instant.now();
    return TimeUnit.SECONDS.toMicros(now.getEpochSecond())
        + TimeUnit.NANOSECONDS.toMicros(now.getNano());
  }

  private Change.Clock reading(long callNanos) {
    return reading(microsNow(), callNanos);
  }

  /** If the system's clock is set back, ours stands still until that has caught up. */
  private Change.Clock reading(long micros, long callNanos) {
    latestMicros = Math.max(latestMicros, micros);
    return new Change.Clock(latestMicros, callNanos);
  }

  private void checkpoint(Task task, long[] slots) {
    switchTo(task);
    add(new Event.Checkpoint(slots));
    addIfLight(() -> new Event.At(task.pc()));
    digestDue = false;
    checkpointed.add(task.identity());
  }

  /**
   * Starts a thread's turn. Ending the previous one takes a tick of the outgoing thread: see {@link
   * Change.SwitchedOut}.
   */
  private void giveTurnTo(Task task) {
    drain();
    Task outgoing = turnHolder;
    if (outgoing != null && !outgoing.equals(task)) {
      switchTo(outgoing);
      add(new Event.KernelStep(outgoing.pc(), List.of(new Change.SwitchedOut())));
      turnHolder = null;
    }
    switchTo(task);
  }

  /** Takes in what translated code has logged. */
  public void drain() {
    long before = segment.bytes();
    if (!closed) {
      if (current != null) {
        quickCalls.drainTo(segment, current);
      }
      shared.drainTo(segment);
    }
    if (segment.bytes() > before) {
      turnHolder = current;
      digestDue = isLight();
    }
  }

  private void digest() {
    drain();
    Task task = current;
    if (digestDue && task != null && !task.inCache && task.state != Task.RunState.DYING) {
      segment.add(Event.Digest.of(task.pc(), RegisterReader.general(task.registers())));
    }
    digestDue = false;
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
      long pc = current.pc();
      digest();
      add(new Event.Pause(pc));
      current = null;
    }
  }

  private void add(Event event) {
    drain();
    unsavedSince = segment.isEmpty() ? clock.nanos() : unsavedSince;
    segment.add(event);
  }
}
