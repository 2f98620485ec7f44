package dev.copal.dbt.context;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.Syscall;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.base.syscalls.WrittenRanges;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.TimeStamps;
import dev.copal.instrument.CacheExit;
import dev.copal.instrument.QuickCalls;
import dev.copal.instrument.Translation;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.x86.ir.Lifted;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Turns the records of {@link QuickCalls} into what the tracer would have logged of those calls.
 */
final class QuickCallRecords {
  private static final int ARGUMENT_COUNT = 6;
  private static final long NANOS_PER_MICRO = 1000;

  /** Gives the reading for a time in microseconds, and for a call that took so long. */
  interface Clock {
    Change.Clock reading(long micros, long callNanos);
  }

  private final SharedLog shared;
  private final Translator translator;
  private final Clock clock;
  private final Consumer<Change> unsure;
  private final TimeStamps stamps = new TimeStamps();
  private final long[] slots = new long[Register.SLOTS];
  private long nowMicros;

  /** {@code unsure} hears of each return whose writes are not known. */
  QuickCallRecords(SharedLog shared, Translator translator, Clock clock, Consumer<Change> unsure) {
    this.unsure = unsure;
    this.shared = shared;
    this.translator = translator;
    this.clock = clock;
  }

  /** Adds a thread's calls to a segment, each after the log that came before it. */
  void drainTo(RawSegment segment, Task task) {
    long[] words = shared.takeCalls();
    if (words.length > 0) {
      stamps.calibrate();
      nowMicros = TraceLog.microsNow();
    }
    for (int at = 0; at < words.length; ) {
      long bytes = words[at + QuickCalls.BYTES];
      if (bytes < 0 || bytes > (words.length - at - QuickCalls.HEADER_WORDS) * (long) Long.BYTES) {
        throw SharedLog.overwritten();
      }
      shared.drainTo(segment, words[at + QuickCalls.LOG_POSITION], words[at + QuickCalls.COUNT]);
      add(segment, task, words, at);
      at += QuickCalls.HEADER_WORDS + Math.ceilDiv((int) bytes, Long.BYTES);
    }
  }

  private void add(RawSegment segment, Task task, long[] words, int at) {
    int target = CacheExit.number((int) words[at + QuickCalls.LEAVE_CODE]);
    Translation translation =
        Objects.requireNonNull(task.space().cache.numbered(target).placed).translation();
    Lifted instruction = Objects.requireNonNull(translation.assisted());
    long number = words[at + QuickCalls.NUMBER];
    long result = words[at + QuickCalls.RESULT];
    int first = at + QuickCalls.ARGUMENTS;
    long[] arguments = Arrays.copyOfRange(words, first, first + ARGUMENT_COUNT);
    long sinceStart = stamps.nanosSince(words[at + QuickCalls.STARTED]);
    long sinceEnd = Math.min(sinceStart, stamps.nanosSince(words[at + QuickCalls.ENDED]));

    segment.add(new Event.Remark(0, reading(sinceStart, Change.Clock.NO_CALL)));
    Change entry = new Change.SyscallEntry(number, SyscallTable.name(number), arguments);
    segment.add(new Event.Remark(instruction.pc(), entry));
    if (segment.light) {
      segment.add(new Event.Ran(1));
    } else {
      slots[Register.RCX] = instruction.nextPc();
      slots[Register.R11] = words[at + QuickCalls.FLAGS];
      segment.add(
          translator.complete(
              translation.block().origin(), instruction, List.of(), slots, _ -> 0, _ -> 0));
    }

    List<Change> changes = new ArrayList<>(4);
    byte[] output = new byte[(int) words[at + QuickCalls.BYTES]];
    if (output.length > 0) {
      MemorySegment.copy(
          MemorySegment.ofArray(words),
          ValueLayout.JAVA_BYTE,
          (at + (long) QuickCalls.HEADER_WORDS) * Long.BYTES,
          output,
          0,
          output.length);
      changes.add(new Change.MemoryWrite(arguments[1], output));
    }
    boolean known = true;
    if (result < 0) {
      known = addWritesOfFailure(task.space().memory, number, arguments, result, changes);
    } else if (number == Syscall.READ || number == Syscall.RECVFROM) {
      known = result == arguments[2] || hasNoHole(task.space().memory, arguments, result);
    }
    changes.add(new Change.RegisterWrite(Register.RAX, result));
    changes.add(new Change.SyscallReturn(task.tid, result, known));
    if (!known) {
      unsure.accept(changes.getLast());
    }
    changes.add(reading(sinceEnd, sinceStart - sinceEnd));
    segment.add(new Event.KernelStep(instruction.pc(), changes));
  }

  /** The thread has stopped right after the call, so its memory still has what that wrote. */
  private static boolean addWritesOfFailure(
      GuestMemory memory, long number, long[] arguments, long result, List<Change> changes) {
    if (result == Errno.EAGAIN) {
      return true;
    }
    WrittenRanges written = SyscallTable.enter(number, arguments, memory).exit(result, memory);
    for (ByteRange range : written.ranges()) {
      memory.noteWritten(range.address(), Math.toIntExact(range.length()), changes);
    }
    return written.complete();
  }

  /** A pipe or a socket that runs into a hole in the buffer copies more than it counts. */
  private static boolean hasNoHole(GuestMemory memory, long[] arguments, long result) {
    long end = arguments[1] + arguments[2];
    long nextPage = ((arguments[1] + result) | (Mapping.PAGE_SIZE - 1)) + 1;
    return result == 0
        || (memory.writable(arguments[1], arguments[2]) == arguments[2]
            && (nextPage >= end
                || memory.read(nextPage, 1).length + memory.read(end - 1, 1).length == 2));
  }

  private Change.Clock reading(long nanosAgo, long callNanos) {
    return clock.reading(nowMicros - nanosAgo / NANOS_PER_MICRO, callNanos);
  }
}
