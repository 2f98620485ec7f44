package dev.copal.program.io;

import static dev.copal.program.io.SystemCallFacts.argument;
import static dev.copal.program.io.SystemCallFacts.resultOf;

import dev.copal.base.Cancellation;
import dev.copal.base.syscalls.SyscallFact.ReadsDescriptor;
import dev.copal.base.syscalls.SyscallFact.Trait;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Goes through a run's system calls in order, to find which open file each read was made from, and
 * how far into its channel if that file is a pipe or a socket pair.
 *
 * <p>Calls overlap, so each takes effect at one of its ends. A descriptor is looked up or closed,
 * and a write counts, as its call starts. A read, and any other change to a table of descriptors,
 * counts as its call returns.
 */
final class DescriptorHistory {
  private static final int MSG_PEEK = 2;
  private static final int LENGTH_ARGUMENT = 2;

  /** A read of a known file. It starts at {@code position} if that file is a channel. */
  record FileRead(Descriptors.OpenFile file, long position) {}

  /** A note comes after the call or the exec whose step it is in. */
  private record Later(long time, boolean isNote, Runnable action) {}

  private final Buffers buffers;
  private final Descriptors descriptors;
  private final PriorityQueue<Later> waiting =
      new PriorityQueue<>(Comparator.comparingLong(Later::time).thenComparing(Later::isNote));
  private final Map<Long, FileRead> reads = new HashMap<>();

  /** {@code history} is the trace's, which has the forks and the execs. */
  DescriptorHistory(MemoryReader memory, List<Timed> history) {
    buffers = new Buffers(memory);
    descriptors = new Descriptors(memory);
    history.forEach(this::expect);
  }

  /** Goes through a whole trace. Only the journal is read, but for the ends of pipes. */
  static DescriptorHistory of(Recording recording) {
    return of(recording, Recording.NEVER);
  }

  /** Likewise as far as just before a tick. */
  static DescriptorHistory of(Recording recording, long endTime) {
    Trace trace = recording.trace();
    MemoryReader memory =
        trace.isLight() ? new KernelWrites(trace) : MemoryReader.of(recording.memory());
    DescriptorHistory history = new DescriptorHistory(memory, trace.history());
    trace.opening().state().stream()
        .filter(timed -> timed.change() instanceof Change.Note)
        .forEach(history::expect);
    recording.systemCalls().enteredEarlier().forEach(history::add);
    for (SegmentInfo segment : trace.segments()) {
      if (segment.startTime() < endTime) {
        Cancellation.check();
        trace.notes(segment.number()).forEach(history::expect);
        recording.systemCalls().enteredIn(segment.number()).stream()
            .filter(call -> call.time() < endTime)
            .forEach(history::add);
      }
    }
    history.catchUp(endTime);
    return history;
  }

  /** By pid, the descriptors that are open as far as it has got. */
  Map<Integer, List<Change.DescriptorSeen>> open() {
    return descriptors.open();
  }

  private void catchUp(long time) {
    while (!waiting.isEmpty() && waiting.element().time < time) {
      waiting.remove().action.run();
    }
  }

  private void expect(Timed timed) {
    if (Descriptors.concerns(timed.change())) {
      waiting.add(
          new Later(
              timed.time(), timed.change() instanceof Change.Note, () -> descriptors.apply(timed)));
    }
  }

  /** Takes the calls in the order in which they were entered. */
  void add(SystemCall call) {
    catchUp(call.time());
    send(call, descriptors.get(call.thread().pid(), Buffers.destination(call)));
    descriptors.enter(call);
    long result = resultOf(call);
    if (result >= 0) {
      Descriptors.OpenFile source = descriptors.get(call.thread().pid(), Buffers.source(call));
      waiting.add(
          new Later(
              call.endTime(),
              false,
              source != null
                  ? () -> receive(call, source)
                  : () -> descriptors.apply(call, (int) result)));
    }
  }

  /** The reads of known files, by the times at which they were entered. */
  Map<Long, FileRead> finish() {
    while (!waiting.isEmpty()) {
      waiting.remove().action.run();
    }
    return reads;
  }

  /** Every descriptor, in no order. Nothing can be added after this. */
  List<DescriptorLife> lives() {
    finish();
    return descriptors.finish();
  }

  private void send(SystemCall call, Descriptors.@Nullable OpenFile file) {
    Channel channel = file == null ? null : file.out();
    if (channel == null) {
      return;
    }
    boolean cutShort = call.exit() == null && SystemCallFacts.row(call).has(Trait.DELIVERS_IN_PART);
    long result = cutShort ? argument(call, LENGTH_ARGUMENT) : resultOf(call);
    if (result >= 0) {
      channel.send(call, buffers.byteCount(call, result));
    }
  }

  private void receive(SystemCall call, Descriptors.OpenFile file) {
    Channel channel = file.in();
    reads.put(call.time(), new FileRead(file, channel == null ? 0 : channel.position()));
    ReadsDescriptor fact = SystemCallFacts.find(call, ReadsDescriptor.class);
    boolean peeks = fact != null && (argument(call, fact.flags()) & MSG_PEEK) != 0;
    if (channel != null && !peeks) {
      channel.receive(buffers.byteCount(call, resultOf(call)));
    }
  }
}
