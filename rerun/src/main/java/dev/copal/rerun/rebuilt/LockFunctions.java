package dev.copal.rerun.rebuilt;

import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.Program;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.Calls;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.OwnCode;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The functions at which threads keep their recorded order, and the recorded calls of them. A
 * thread is held at the entry of one until it is its turn to get the lock.
 */
final class LockFunctions {
  /** Where glibc takes the mutex again after a wait for a condition. */
  private static final String RELOCK = "__pthread_mutex_cond_lock";

  private static final String BARRIER = "pthread_barrier_wait";

  private static final List<String> ACQUIRING =
      List.of(
          "pthread_mutex_lock",
          "pthread_mutex_trylock",
          "pthread_mutex_timedlock",
          "pthread_mutex_clocklock",
          "pthread_spin_lock",
          "pthread_spin_trylock",
          "pthread_rwlock_rdlock",
          "pthread_rwlock_tryrdlock",
          "pthread_rwlock_timedrdlock",
          "pthread_rwlock_clockrdlock",
          "pthread_rwlock_wrlock",
          "pthread_rwlock_trywrlock",
          "pthread_rwlock_timedwrlock",
          "pthread_rwlock_clockwrlock",
          "sem_wait",
          "sem_trywait",
          "sem_timedwait",
          "sem_clockwait",
          RELOCK,
          BARRIER);

  /** Their order matters only to a call that can fail because a lock is held. */
  private static final List<String> RELEASING =
      List.of("pthread_mutex_unlock", "pthread_spin_unlock", "pthread_rwlock_unlock", "sem_post");

  private static final Pattern MAY_FAIL = Pattern.compile(".*_(try|timed|clock).*");
  private static final List<String> CONDITION_WAITS =
      List.of("pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait");

  /** The locks whose first eight bytes alone say who has them. */
  private static final Pattern ONE_WORD = Pattern.compile(".*(mutex|spin|sem)_.*");

  /** What can come between a recorded call's entry and its return. */
  interface Interruptions {
    /** The time of the thread's next futex call, or {@link Recording#NEVER}. */
    long futexAfter(Call call);

    /** Whether another thread ran between the call's entry and a time. */
    boolean isPreempted(Call call, long until);
  }

  private record Place(int space, long address) {}

  private final Program program;
  private final List<String> names = new ArrayList<>();

  /** The ELF address of {@link #RELOCK} in each build of libc that has no symbol for it. */
  private final Map<String, Long> relocks = new HashMap<>();

  private final Map<Place, String> lockNames = new HashMap<>();

  LockFunctions(Program program) {
    this.program = program;
    if (program.recording().processes().threads().stream()
        .allMatch(life -> life.tid() == life.pid())) {
      return;
    }
    names.addAll(ACQUIRING);
    Map<Long, String> fallible =
        entries(ACQUIRING.stream().filter(MAY_FAIL.asMatchPredicate()).toList());
    if (!program.calls().segmentsCalling(callee -> fallible.containsKey(callee.pc())).isEmpty()) {
      names.addAll(RELEASING);
    }
    findRelock();
  }

  /** The functions that a file has, and its waits for conditions, by their ELF addresses. */
  Map<Long, String> in(ObjectFile file) {
    Map<Long, String> found = in(file, names);
    found.putAll(in(file, names.isEmpty() ? List.of() : CONDITION_WAITS));
    return found;
  }

  /** What a lock is known by in both runs. {@code place} is where it lies, if that is in a file. */
  static String nameOf(@Nullable CodeAddress place) {
    if (place == null) {
      return "";
    }
    return OwnCode.isRuntime(place.module())
        ? place.module()
        : place.file().symbolAt(place.elfAddress()).map(Symbol::name).orElse("");
  }

  static boolean waitsForCondition(String function) {
    return CONDITION_WAITS.contains(function);
  }

  static boolean relocks(String function) {
    return function.equals(RELOCK);
  }

  /** As the user's source has it. */
  static String describe(String function, String lock) {
    return function.equals(RELOCK)
        ? "the return from pthread_cond_wait"
        : function + "(" + (lock.isEmpty() ? "..." : lock) + ")";
  }

  /** Gives each recorded call that a process made once it had threads, unless another made it. */
  void forEach(Interruptions interruptions, BiConsumer<GuestThread, Step.Lock> action) {
    Map<Long, String> entries = entries(names);
    if (entries.isEmpty()) {
      return;
    }
    Map<Integer, Long> threadedSince = new HashMap<>();
    for (Timed timed : program.trace().history()) {
      if (timed.change() instanceof Change.ThreadStart(GuestThread parent)
          && parent.pid() == timed.thread().pid()) {
        threadedSince.putIfAbsent(parent.space(), timed.time());
      }
    }
    Map<GuestThread, Call> outermost = new HashMap<>();
    Consumer<Call> each =
        call -> {
          Call outer = outermost.get(call.thread());
          boolean nested =
              outer != null
                  && call.time() < outer.endTime()
                  && call.argument(0) == outer.argument(0);
          if (!nested
              && call.time() > threadedSince.getOrDefault(call.thread().space(), Recording.NEVER)) {
            outermost.put(call.thread(), call);
            action.accept(
                call.thread(),
                stepOf(
                    call, Objects.requireNonNull(entries.get(call.callee().pc())), interruptions));
          }
        };
    program
        .calls()
        .forEachCall(
            callee -> entries.containsKey(callee.pc()),
            entered -> entered.stream().map(Calls.Entered::call).toList(),
            calls -> calls.forEach(each));
  }

  private Step.Lock stepOf(Call call, String function, Interruptions interruptions) {
    int space = call.thread().space();
    String name =
        lockNames.computeIfAbsent(
            new Place(space, call.argument(0)),
            lock -> nameOf(program.symbols().code(space, lock.address(), call.time())));
    boolean acquires = !RELEASING.contains(function) && !function.equals(BARRIER);
    boolean taken = acquires && call.returned() && (int) call.result() == 0;
    long futex = interruptions.futexAfter(call);
    // A call that did not get a lock had its effect before it woke anyone or slept.
    long time = taken ? call.endTime() : Math.min(call.endTime(), futex);
    if (time == Recording.NEVER) {
      time = call.time();
    } else if (names.containsAll(RELEASING)
        && ONE_WORD.matcher(function).matches()
        && interruptions.isPreempted(call, time)) {
      time = effectOf(call, acquires, time);
    }
    return new Step.Lock(time, function, name, taken);
  }

  /** When a call last touched its lock. Another thread's attempt may fail from just then on. */
  private long effectOf(Call call, boolean acquires, long end) {
    Memory memory = program.recording().memory();
    int space = call.thread().space();
    Stream<Access> accesses =
        acquires
            ? memory.reads(space, call.argument(0), Long.BYTES, call.time(), end)
            : memory.writes(space, call.argument(0), Long.BYTES, call.time(), end);
    return accesses
        .filter(access -> access.tick().thread().equals(call.thread()))
        .mapToLong(Access::time)
        .max()
        .orElse(end);
  }

  private Map<Long, String> in(ObjectFile file, List<String> functions) {
    Map<Long, String> found = new HashMap<>();
    for (String function : functions) {
      for (Symbol symbol : file.symbolsNamed(function)) {
        if (symbol.kind() == Symbol.Kind.FUNCTION && symbol.rawName().equals(function)) {
          found.putIfAbsent(symbol.address(), function);
        }
      }
    }
    if (functions.contains(RELOCK)) {
      file.buildId().map(relocks::get).ifPresent(address -> found.putIfAbsent(address, RELOCK));
    }
    return found;
  }

  /** By their addresses in the recorded processes. */
  private Map<Long, String> entries(List<String> functions) {
    Map<Long, String> entries = new HashMap<>();
    for (LoadedModule module :
        functions.isEmpty() ? List.<LoadedModule>of() : program.recording().spaces().modules()) {
      long bias = program.symbols().loadBias(module);
      in(program.symbols().file(module), functions)
          .forEach((address, name) -> entries.put(bias + address, name));
    }
    return entries;
  }

  /** Without symbols, it is the last function that a recorded wait called with its mutex. */
  private void findRelock() {
    Map<Long, String> waits = entries(CONDITION_WAITS);
    Calls calls = program.calls();
    BitSet segments = calls.segmentsCalling(callee -> waits.containsKey(callee.pc()));
    Call wait =
        segments.stream()
            .boxed()
            .flatMap(
                segment ->
                    calls
                        .enteredIn(segment, call -> waits.containsKey(call.callee().pc()))
                        .stream())
            .map(Calls.Entered::call)
            .filter(Call::returned)
            .findFirst()
            .orElse(null);
    if (wait == null) {
      return;
    }
    Trace trace = program.trace();
    IntStream.rangeClosed(trace.segmentAt(wait.time()), trace.segmentAt(wait.endTime()))
        .boxed()
        .flatMap(
            segment ->
                calls
                    .enteredIn(
                        segment,
                        call ->
                            call.thread().equals(wait.thread())
                                && call.time() > wait.time()
                                && call.time() < wait.endTime())
                    .stream())
        .map(Calls.Entered::call)
        .filter(call -> call.argument(0) == wait.argument(1))
        .max(Comparator.comparingLong(Call::endTime).thenComparingLong(call -> -call.time()))
        .map(call -> program.symbols().code(call.thread().space(), call.callee().pc(), call.time()))
        .ifPresent(
            code -> code.file().buildId().ifPresent(id -> relocks.put(id, code.elfAddress())));
  }
}
