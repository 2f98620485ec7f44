package dev.copal.diagnosis.diff;

import dev.copal.base.linux.Signals;
import dev.copal.diagnosis.findings.Operand;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.Tick;
import dev.copal.program.Program;
import dev.copal.program.addresses.Addresses;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.io.SystemCallFacts;
import dev.copal.program.names.Builds;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.program.origin.Origins;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One of the two runs, with its threads named by their place in the tree of creation. */
final class Run {
  private static final long LARGEST_ERROR = 4095;
  private static final int LONGEST_PATH = 200;

  final Recording recording;
  final Symbols symbols;
  final OwnCode code;
  final Builds builds;
  final Addresses addresses;
  final Origins origins;

  /** In order of creation. "1" is the first, and "1.2" the second that it made. */
  final Map<String, ThreadLife> threads = new LinkedHashMap<>();

  final Map<ThreadLife, String> names = new HashMap<>();
  final List<Timed> signals;
  final Calls calls;
  private final long[] keys;

  Run(Program program) {
    recording = program.recording();
    symbols = program.symbols();
    code = program.ownCode();
    builds = program.builds();
    addresses = program.addresses();
    calls = program.calls();
    origins = program.origins();
    keys = new long[recording.trace().blocks().idLimit()];
    signals =
        recording.trace().history().stream()
            .filter(timed -> timed.change() instanceof Change.Signal)
            .toList();
    Map<String, Integer> children = new HashMap<>();
    for (ThreadLife life : recording.processes().threads()) {
      String parent = names.get(recording.processes().thread(life.parentTid(), life.startTime()));
      String prefix = parent == null ? "" : parent + (wasFound(life) ? ".early" : ".");
      String name = prefix + children.merge(prefix, 1, Integer::sum);
      threads.put(name, life);
      names.put(life, name);
    }
  }

  /** Whether it was already running when a late trace starts. */
  boolean wasFound(ThreadLife life) {
    return life.startTime() < recording.trace().startTime();
  }

  /** The first tick, which may be the delivery of a signal that was pending. */
  Tick opening() {
    return tickAt(Math.min(recording.firstTime(), recording.endTime() - 1));
  }

  /** The thread that opened the window. */
  ThreadLife opener() {
    Tick tick = opening();
    return Objects.requireNonNull(recording.processes().thread(tick.thread().tid(), tick.time()));
  }

  long keyOf(Block block) {
    if (keys[block.id()] == 0) {
      keys[block.id()] = builds.keyOf(block);
    }
    return keys[block.id()];
  }

  /** Equal in both runs for the same instruction; 0 for a step of the kernel. */
  long keyOf(Tick tick) {
    Block block = tick.block();
    return block == null ? 0 : keyOf(block) + tick.pc() - block.pc();
  }

  boolean isOwn(Tick tick) {
    Block block = tick.block();
    return block != null && code.includes(block);
  }

  Tick tickAt(long time) {
    return Objects.requireNonNull(recording.tickAt(time));
  }

  Spot spot(Tick tick) {
    CodeAddress at = symbols.code(tick);
    return new Spot(
        tick.time(),
        tick.thread().pid(),
        tick.thread().tid(),
        OwnCode.innermost(symbols.frames(at)),
        at == null ? tick.pc() : at.elfAddress());
  }

  /** The inlined calls at an instruction, innermost first. */
  List<SourcePlace> frames(Tick tick) {
    return symbols.frames(symbols.code(tick));
  }

  /** For library code that is not inlined, the line of the program that led there. */
  Optional<SourcePlace> libraryCaller(Tick tick) {
    if (!spot(tick).place().isCompiledInLibrary()) {
      return Optional.empty();
    }
    return calls.stackAt(tick.thread().tid(), tick.time()).stream()
        .map(StackFrame::place)
        .filter(place -> place.line() > 0 && place.isOwn())
        .findFirst();
  }

  /** A register or some memory, named after a global variable if it is in one. */
  Operand operand(Place place, long time, OptionalLong value) {
    return switch (place) {
      case Place.InRegister part -> new Operand(place, part.register().name(), null, value);
      case Place.InMemory memory ->
          new Operand(
              place, null, addresses.inModule(memory.space(), memory.address(), time), value);
    };
  }

  /** The last program of a thread's process. */
  ProcessImage finalImage(ThreadLife life) {
    ProcessImage image =
        Objects.requireNonNull(recording.processes().at(life.pid(), life.startTime() + 1));
    while (image.endTime() != Recording.NEVER
        && image.exitCode().isEmpty()
        && image.signal().isEmpty()) {
      image = Objects.requireNonNull(recording.processes().at(life.pid(), image.endTime() + 1));
    }
    return image;
  }

  /** How a thread's process ended; null if the trace ends first. */
  Outcome.@Nullable Status status(ThreadLife life) {
    ProcessImage image = finalImage(life);
    if (image.signal().isPresent()) {
      Timed fatal = fatalSignal(life);
      return new Outcome.Status.Killed(
          fatal != null && fatal.change() instanceof Change.Signal signal
              ? signal.name()
              : image.signal().getAsInt() == Signals.KILL
                  ? "SIGKILL"
                  : "signal " + image.signal().getAsInt());
    }
    return image.exitCode().isPresent()
        ? new Outcome.Status.Exit(image.exitCode().getAsInt())
        : null;
  }

  /** The delivery of the signal that killed a thread's process, if the trace has it. */
  @Nullable Timed fatalSignal(ThreadLife life) {
    ProcessImage image = finalImage(life);
    for (Timed timed : signals.reversed()) {
      if (timed.thread().space() == image.space()
          && timed.change() instanceof Change.Signal signal
          && signal.number() == image.signal().orElse(0)) {
        return timed;
      }
    }
    return null;
  }

  /** The last system calls that match and were entered before a time, the latest first. */
  List<SystemCall> lastCalls(Predicate<SystemCall> wanted, long time, int most) {
    List<SystemCall> found = new ArrayList<>();
    for (int n = recording.trace().segmentAt(time); n >= 0 && found.size() < most; n--) {
      recording.systemCalls().enteredIn(n).reversed().stream()
          .filter(call -> call.time() < time && wanted.test(call))
          .limit(most - found.size())
          .forEach(found::add);
    }
    return found;
  }

  /** The error number of a call, or 0. */
  static long errorOf(SystemCall call) {
    Change.SyscallReturn exit = call.exit();
    return exit != null && exit.result() < 0 && exit.result() >= -LARGEST_ERROR
        ? -exit.result()
        : 0;
  }

  /** The path of a call that opens a file; else null. */
  @Nullable String pathOf(SystemCall call) {
    return SystemCallFacts.path(recording.memory(), call, LONGEST_PATH);
  }
}
