package dev.copal.rerun.rebuilt;

import dev.copal.base.linux.Errno;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.base.syscalls.Syscall;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.Program;
import dev.copal.program.calls.Call;
import dev.copal.program.io.Buffers;
import dev.copal.program.io.DescriptorLife;
import dev.copal.program.names.CodeAddress;
import dev.copal.rerun.Request;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What each thread of a recording did that a rebuilt program has to do again. */
final class Script implements LockFunctions.Interruptions {
  /** The bytes of the {@code syscall} instruction. */
  private static final byte[] SYSCALL = {0x0f, 0x05};

  private record Site(int space, long pc) {}

  /** What a query is about: a thread, a process or one of its descriptors. */
  private record Subject(int number, int id, @Nullable DescriptorLife descriptor, int command) {}

  final LockFunctions locks;

  private final Program program;
  private final Recording recording;
  private final Remarks remarks;
  private final Map<ThreadLife, ThreadScript> threads = new LinkedHashMap<>();
  private final Map<Integer, NavigableMap<Long, Timed>> startsByParent = new HashMap<>();
  private final Map<Subject, NavigableMap<Long, SystemCall>> queries = new HashMap<>();
  private final Map<DescriptorLife, List<SystemCall>> writes = new LinkedHashMap<>();
  private final Map<Site, String> modules = new HashMap<>();

  /** The entry times of each thread's futex calls. */
  private final Map<Integer, NavigableSet<Long>> futexes = new HashMap<>();

  /** The times at which threads entered calls that they never left. */
  private final Map<Integer, Long> neverLeft = new HashMap<>();

  Script(Program program, Remarks remarks) {
    this.remarks = remarks;
    this.program = program;
    recording = program.recording();
    recording.processes().threads().forEach(life -> threads.put(life, new ThreadScript(life)));
    addTurns();
    for (SegmentInfo segment : recording.trace().segments()) {
      recording.systemCalls().enteredIn(segment.number()).forEach(this::add);
    }
    new VdsoCalls(program)
        .forEach(
            call ->
                add(call, CallRole.of(Request.recorded(recording, call), circumstancesOf(call))));
    locks = new LockFunctions(program);
    locks.forEach(this, (thread, lock) -> of(thread.tid(), lock.time()).steps.add(lock));
    threads.values().forEach(thread -> thread.steps.sort(Comparator.comparingLong(Step::time)));
    recording.trace().history().forEach(this::add);
  }

  ThreadScript first() {
    return threads.values().iterator().next();
  }

  /** That of the thread that had an id just after a time. */
  ThreadScript of(int tid, long time) {
    ThreadLife life = recording.processes().thread(tid, time == Recording.NEVER ? time : time + 1);
    ThreadScript thread = threads.get(life);
    if (thread == null) {
      throw new TraceException("the trace has steps of a thread that never started, " + tid);
    }
    return thread;
  }

  /** That of the thread that a call made, if it made one. */
  @Nullable ThreadScript childOf(SystemCall clone) {
    var start =
        startsByParent
            .getOrDefault(clone.thread().tid(), Collections.emptyNavigableMap())
            .ceilingEntry(clone.time());
    return start == null || start.getKey() > clone.endTime()
        ? null
        : of(start.getValue().thread().tid(), start.getKey());
  }

  /**
   * The latest recorded call that asked the same as a query or a clock reading, or else the first.
   */
  @Nullable SystemCall asking(Request request, ThreadLife thread, long time) {
    var calls = queries.get(subjectOf(request, thread.pid(), thread.tid(), time));
    return calls == null
        ? null
        : Objects.requireNonNullElse(calls.floorEntry(time), calls.firstEntry()).getValue();
  }

  /**
   * The {@link CallRole#OUTPUT} calls that succeeded, for each descriptor that is no standard
   * stream.
   */
  Map<DescriptorLife, List<SystemCall>> writes() {
    return writes;
  }

  /** A thread of a process that has yet to make a call that it made, if there is one. */
  @Nullable ThreadScript unfinishedIn(int pid) {
    return threads.values().stream()
        .filter(
            thread ->
                thread.life.pid() == pid
                    && thread.first(Step.Weight.REQUIRED) instanceof Step.Syscall call
                    && call.time() != Recording.NEVER)
        .findFirst()
        .orElse(null);
  }

  private void addTurns() {
    Trace trace = recording.trace();
    long start = 0;
    for (SegmentInfo segment : trace.segments()) {
      for (Timed end : trace.switches(segment.number())) {
        of(end.thread().tid(), end.time() - 1).turns.put(start, end.time());
        start = end.time() + 1;
      }
    }
    of(recording.threadAt(trace.endTime()).tid(), trace.endTime())
        .turns
        .put(start, trace.endTime());
  }

  private void add(SystemCall call) {
    CallRole.Circumstances caller = circumstancesOf(call);
    if (caller.module().equals(VdsoCalls.MODULE)) {
      return;
    }
    CallRole role = CallRole.of(Request.recorded(recording, call), caller);
    Change.SyscallReturn exit = call.exit();
    if (exit == null) {
      neverLeft.put(call.thread().tid(), call.time());
    }
    if (role == CallRole.LOCAL
        && exit != null
        && exit.result() == Errno.ENOMEM
        && call.entry().number() == Syscall.MMAP) {
      remarks.once(
          role,
          () ->
              "the recorded program was refused memory at time %d, which is not replayed"
                  .formatted(call.time()));
    } else if (role == CallRole.WAITING) {
      futexes.computeIfAbsent(call.thread().tid(), _ -> new TreeSet<>()).add(call.time());
      if (exit != null && (exit.result() == Futexes.ETIMEDOUT || exit.result() == Errno.EINTR)) {
        add(call, role);
      }
    } else if (role != CallRole.LOCAL
        && role != CallRole.LOADING
        && (exit == null || !Errno.isRestart(exit.result()))) {
      // A call that is restarted after a handler comes again.
      add(call, role);
    }
  }

  private void add(SystemCall call, CallRole role) {
    GuestThread thread = call.thread();
    of(thread.tid(), call.time())
        .steps
        .add(new Step.Syscall(actsAtEntry(call, role) ? call.time() : call.endTime(), call, role));
    if (call.exit() == null) {
      return;
    } else if (role == CallRole.QUERY || role == CallRole.CLOCK) {
      Subject subject =
          subjectOf(Request.recorded(recording, call), thread.pid(), thread.tid(), call.time());
      queries.computeIfAbsent(subject, _ -> new TreeMap<>()).put(call.endTime(), call);
    } else if (role == CallRole.OUTPUT && call.exit().result() > 0) {
      DescriptorLife life = program.descriptors().usedBy(call, Buffers.destination(call));
      if (life != null && life.stream() == null) {
        writes.computeIfAbsent(life, _ -> new ArrayList<>()).add(call);
      }
    }
  }

  /** Other threads see these calls as they are made. Any other counts from its return. */
  private static boolean actsAtEntry(SystemCall call, CallRole role) {
    int number = (int) call.entry().number();
    return (role == CallRole.OUTPUT && call.exit() != null)
        || Lifetimes.clones(number)
        || Lifetimes.exits(number);
  }

  private void add(Timed timed) {
    switch (timed.change()) {
      case Change.ThreadStart(GuestThread parent) ->
          startsByParent
              .computeIfAbsent(parent.tid(), _ -> new TreeMap<>())
              .put(timed.time(), timed);
      case Change.Signal signal
          when !signal.fault() && (signal.handler() != 0 || isFatal(timed, signal)) ->
          addSignal(timed, signal.number(), signal.code(), signal.handler() != 0);
      // No tracer sees this one delivered.
      case Change.ProcessExit exit when exit.signal() == Signals.KILL ->
          addSignal(timed, Signals.KILL, 0, false);
      default -> {}
    }
  }

  private boolean isFatal(Timed timed, Change.Signal signal) {
    ProcessImage image = recording.processes().at(timed.thread().pid(), timed.time());
    // One of that number may have been ignored earlier.
    return image != null
        && image.signal().orElse(0) == signal.number()
        && of(timed.thread().tid(), timed.time()).steps.stream()
            .noneMatch(step -> step.time() > timed.time() && step.time() != Recording.NEVER);
  }

  private void addSignal(Timed timed, int number, int code, boolean handled) {
    ThreadScript thread = of(timed.thread().tid(), timed.time() - 1);
    int place =
        -1
            - Collections.binarySearch(
                thread.steps, null, (step, _) -> step.time() < timed.time() ? -1 : 1);
    long previous = place == 0 ? thread.life.startTime() : thread.steps.get(place - 1).endTime();
    Step.Arrival arrival;
    if (neverLeft.getOrDefault(timed.thread().tid(), Recording.NEVER) < timed.time()) {
      arrival = Step.Arrival.AT_CALL;
    } else if (previous <= timed.time() && thread.idlesBetween(previous, timed.time())) {
      arrival = Step.Arrival.AFTER_STEP;
    } else {
      arrival = isAtCall(timed) ? Step.Arrival.AT_CALL : Step.Arrival.COMPUTING;
    }
    thread.steps.add(place, new Step.Signal(timed, number, code, handled, arrival));
  }

  private boolean isAtCall(Timed signal) {
    GuestReader memory = Request.memoryAt(recording, signal.thread().space(), signal.time());
    return Arrays.equals(memory.read(signal.pc(), SYSCALL.length), SYSCALL);
  }

  @Override
  public boolean isPreempted(Call call, long until) {
    return of(call.thread().tid(), call.time()).turnAfter(call.time()) <= until;
  }

  @Override
  public long futexAfter(Call call) {
    Long time =
        futexes
            .getOrDefault(call.thread().tid(), Collections.emptyNavigableSet())
            .ceiling(call.time());
    return time == null ? Recording.NEVER : time;
  }

  private Subject subjectOf(Request request, int pid, int tid, long time) {
    int number = request.number();
    return switch (number) {
      case Syscall.GETTID -> new Subject(number, tid, null, 0);
      case Syscall.CLOCK_GETTIME -> new Subject(number, pid, null, request.integer(0));
      case Syscall.FSTAT, Syscall.NEWFSTATAT, Syscall.IOCTL ->
          new Subject(
              number,
              pid,
              program.descriptors().at(pid, request.integer(0), time),
              number == Syscall.IOCTL ? request.integer(1) : 0);
      default -> new Subject(number, pid, null, 0);
    };
  }

  private CallRole.Circumstances circumstancesOf(SystemCall call) {
    int space = call.thread().space();
    return new CallRole.Circumstances() {
      @Override
      public String module() {
        return modules.computeIfAbsent(
            new Site(space, call.pc()),
            _ -> {
              LoadedModule module = recording.spaces().moduleAt(space, call.pc(), call.time());
              return module == null ? "" : module.object().path();
            });
      }

      @Override
      public @Nullable CodeAddress place(long address) {
        return program.symbols().code(space, address, call.time());
      }

      @Override
      public @Nullable DescriptorLife descriptor(int number) {
        return program.descriptors().usedBy(call, number);
      }
    };
  }
}
