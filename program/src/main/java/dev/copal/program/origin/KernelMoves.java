package dev.copal.program.origin;

import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.Tick;
import dev.copal.program.io.SystemCallFacts;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Says where a step of the kernel took each byte that it may have written. */
final class KernelMoves {
  /** What the kernel gives a signal handler. The extended state starts afresh too. */
  private static final Set<Integer> SET_FOR_HANDLERS =
      Set.of(Register.RAX, Register.RDX, Register.RSP, Register.RSI, Register.RDI);

  private final Recording recording;
  private final Pipes pipes;
  private final Map<Long, List<Change>> history = new HashMap<>();

  KernelMoves(Recording recording) {
    this.recording = recording;
    pipes = new Pipes(recording);
    for (Timed timed : recording.trace().history()) {
      history.computeIfAbsent(timed.time(), _ -> new ArrayList<>()).add(timed.change());
    }
  }

  Function<Cell, Source> of(Tick tick) {
    for (Change change : history.getOrDefault(tick.time(), List.of())) {
      if (change instanceof Change.Exec exec) {
        return _ ->
            new Source.End(OriginStep.Kind.INITIAL, "set up by the exec of " + exec.executable());
      } else if (change instanceof Change.ThreadStart(GuestThread parent)) {
        return cell -> inherited(tick, parent, cell);
      } else if (change instanceof Change.Signal signal && signal.handler() != 0) {
        return delivered(tick, signal);
      }
    }
    SystemCall call = callOf(tick);
    if (call == null) {
      return cell -> changedOrNot(tick, cell, new Source.End(OriginStep.Kind.KERNEL, null));
    } else if (SystemCallFacts.returnsFromHandler(call)) {
      return returned(tick, call);
    }
    Function<Cell, Source> written = pipes.writtenBy(call);
    return cell ->
        cell.inMemory()
            ? written.apply(cell)
            : new Source.End(OriginStep.Kind.SYSCALL, "result of " + call.entry().name());
  }

  /** A call that writes very much returns in several steps, of which the last says so. */
  private @Nullable SystemCall callOf(Tick tick) {
    for (Tick at = tick;
        at != null && at.byKernel() && at.thread().equals(tick.thread()) && at.pc() == tick.pc();
        at = recording.tickAt(at.time() + 1)) {
      SystemCall call = recording.systemCalls().at(at.time());
      if (call != null) {
        return call;
      }
    }
    return null;
  }

  private Source inherited(Tick tick, GuestThread parent, Cell cell) {
    ThreadState own = recording.registers().of(tick.thread().tid(), tick.time() + 1);
    ThreadState parents = recording.registers().of(parent.tid(), tick.time());
    if (cell.inMemory()
        || own == null
        || parents == null
        || cell.slot() == Register.RAX
        || !same(cell, own, parents)) {
      return new Source.End(OriginStep.Kind.SYSCALL, "given to a new thread or process");
    }
    return new Source.Copy(
        new Cell(false, parent.tid(), cell.position()), "inherited from thread " + parent.tid());
  }

  private Function<Cell, Source> delivered(Tick tick, Change.Signal signal) {
    Source made = new Source.End(OriginStep.Kind.KERNEL, "for the handler of " + signal.name());
    long address = stateAt(tick, 1).slots()[Register.RSP];
    SignalFrame frame =
        new SignalFrame(
            recording.memory(),
            tick.thread(),
            address,
            tick.time() + 1,
            stateAt(tick, 0),
            "saved while " + signal.name() + " is handled");
    return cell -> {
      if (cell.inMemory()) {
        return Objects.requireNonNullElse(frame.saved(cell), made);
      }
      boolean set = SET_FOR_HANDLERS.contains(cell.slot()) || cell.slot() >= Register.K0;
      return set ? made : changedOrNot(tick, cell, made);
    };
  }

  private Function<Cell, Source> returned(Tick tick, SystemCall call) {
    Source made = new Source.End(OriginStep.Kind.SYSCALL, call.entry().name());
    // The handler's return has taken the first word off the frame.
    long address = stateAt(tick, 0).slots()[Register.RSP] - Long.BYTES;
    SignalFrame frame =
        new SignalFrame(
            recording.memory(),
            tick.thread(),
            address,
            tick.time(),
            stateAt(tick, 1),
            "restored after a signal handler");
    return cell -> {
      Source restored = frame.restored(cell);
      return restored != null ? restored : changedOrNot(tick, cell, made);
    };
  }

  private Source changedOrNot(Tick tick, Cell cell, Source changed) {
    ThreadState before = recording.registers().of(tick.thread().tid(), tick.time());
    return !cell.inMemory() && before != null && same(cell, before, stateAt(tick, 1))
        ? new Source.Untouched(cell)
        : changed;
  }

  private static boolean same(Cell cell, ThreadState one, ThreadState other) {
    return cell.register().equals(Place.RIP)
        ? one.rip() == other.rip()
        : cell.register().same(one.slots(), other.slots());
  }

  private ThreadState stateAt(Tick tick, int later) {
    return Objects.requireNonNull(
        recording.registers().of(tick.thread().tid(), tick.time() + later));
  }
}
