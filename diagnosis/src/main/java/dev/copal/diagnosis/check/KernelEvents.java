package dev.copal.diagnosis.check;

import dev.copal.base.syscalls.Futex;
import dev.copal.base.syscalls.SyscallFact;
import dev.copal.base.syscalls.SyscallRow;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.diagnosis.findings.Caveat;
import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.shadow.Birth;
import dev.copal.diagnosis.shadow.ShadowRegisters;
import dev.copal.diagnosis.threads.Deadlocks;
import dev.copal.diagnosis.threads.Races;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.origin.Attempt;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import dev.copal.trace.replay.Replay;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the shadow in step with the kernel: threads and processes, mappings, signals and system
 * calls.
 */
final class KernelEvents {
  /** A handler that leaves by {@code longjmp} is never seen to end. */
  private static final int DEEPEST_HANDLERS = 16;

  final List<LeakSearch.Leak> leaks = new ArrayList<>();
  final List<Deadlocks.Standstill> standstills = new ArrayList<>();

  private final CheckState state;
  private final KernelCalls calls;
  private final Bounds bounds;
  private final Function<CheckedSpace, @Nullable Races> newRaces;
  private final Map<Integer, CheckedThread> threads = new HashMap<>();
  private final Map<Integer, CheckedSpace> spaces = new HashMap<>();
  private final Map<GuestThread, GuestThread> parents = new HashMap<>();
  private final Iterator<Timed> history;
  private @Nullable Timed nextChange;
  private List<Timed> syscalls = List.of();
  private int nextSyscall;

  KernelEvents(CheckState state, Bounds bounds, Function<CheckedSpace, @Nullable Races> newRaces) {
    this.state = state;
    this.bounds = bounds;
    this.newRaces = newRaces;
    calls = new KernelCalls(state, bounds);
    List<Timed> all = state.program.trace().history();
    for (Timed timed : all) {
      if (timed.change() instanceof Change.ThreadStart(GuestThread parent)) {
        parents.put(timed.thread(), parent);
      }
    }
    // What a late trace starts with would otherwise seem to happen at its first system call.
    long start = state.program.trace().startTime();
    history = all.stream().filter(timed -> timed.time() >= start).iterator();
    nextChange = history.hasNext() ? history.next() : null;
  }

  void startSegment(int number) {
    syscalls = state.program.trace().syscalls(number);
    nextSyscall = 0;
  }

  /** Takes what the replay has just passed. */
  void passed(Replay replay) {
    long next = state.segmentStart + replay.tick();
    switch (replay.event()) {
      case null -> {
        state.thread.syscall = null;
        saveValues();
      }
      case Event.Switch(GuestThread thread) -> switchTo(thread, next);
      case Event.KernelStep step -> kernelStep(step, next - 1);
      default -> {}
    }
    for (;
        nextSyscall < syscalls.size() && syscalls.get(nextSyscall).time() < next;
        nextSyscall++) {
      Timed edge = syscalls.get(nextSyscall);
      if (edge.change() instanceof Change.SyscallEntry entry) {
        enter(edge.time(), entry);
      } else if (edge.change() instanceof Change.SyscallReturn exit) {
        calls.returned(edge.time(), exit.result());
      }
    }
  }

  /** The processes that still run when the trace ends. */
  void finish() {
    List.copyOf(spaces.values()).forEach(space -> end(space, false));
  }

  private void switchTo(GuestThread id, long time) {
    CheckedThread from = state.thread;
    if (from.id.equals(id)) {
      return;
    }
    if (from.unchecked != null && spaces.containsValue(from.space)) {
      from.unchecked.call().interrupted();
    }
    from.shadow = state.registers().save();
    CheckedThread known = threads.get(id.tid());
    CheckedThread thread = known != null && known.id.equals(id) ? known : start(id, time);
    state.thread = thread;
    state.shadow.switchTo(thread.space.shadow);
    if (thread.shadow == null) {
      state.registers().clearAll();
    } else {
      state.registers().restore(thread.shadow);
    }
    if (thread.space.races != null) {
      thread.space.races.switchTo(thread.actor);
    }
  }

  private CheckedThread start(GuestThread id, long time) {
    GuestThread parentId = parents.remove(id);
    CheckedThread parent = parentId == null ? null : threads.get(parentId.tid());
    CheckedSpace space =
        spaces.computeIfAbsent(
            id.space(),
            _ ->
                new CheckedSpace(
                    parent == null
                        ? state.shadow.newSpace()
                        : state.shadow.fork(parent.space.shadow),
                    time));
    CheckedThread thread = new CheckedThread(id, space);
    if (parent != null) {
      thread.shadow = parent.shadow;
      if (parent.id.pid() != id.pid()) {
        calls.forked(parent.id.pid(), id.pid());
      }
      if (parent.space != space) {
        inherit(parent, thread);
      }
    }
    if (space.races == null
        && space.threads.stream()
            .anyMatch(
                other ->
                    other.id.pid() == id.pid()
                        && other.id.tid() != id.tid()
                        && threads.get(other.id.tid()) == other)) {
      space.races = newRaces.apply(space);
    }
    space.locks.order.threadStarted(time);
    if (parent != null && parent.space == space && parent.id.pid() != id.pid()) {
      thread.actor = parent.actor;
    } else if (space.races != null) {
      space.races.start(
          id.tid(), parent == null || parent.space != space ? 0 : parent.id.tid(), time);
    }
    space.threads.add(thread);
    threads.put(id.tid(), thread);
    return thread;
  }

  private static void inherit(CheckedThread parent, CheckedThread child) {
    parent.space.arenas.forEach(
        (arena, rows) -> child.space.arenas.put(arena, new HashSet<>(rows)));
    child.space.allocates = parent.space.allocates;
    child.interrupted.addAll(parent.interrupted);
  }

  private void kernelStep(Event.KernelStep step, long time) {
    if (state.thread.unchecked != null) {
      state.thread.unchecked.call().interrupted();
    }
    boolean handler = false;
    boolean leaves = false;
    Change.ProcessExit exit = null;
    for (;
        nextChange != null && nextChange.time() <= time;
        nextChange = history.hasNext() ? history.next() : null) {
      switch (nextChange.change()) {
        case Change.Mapped(Mapping mapping) -> {
          renew(mapping.start(), mapping.end());
          state.thread.space.growsHeap |= mapping.name().equals("[heap]");
        }
        case Change.Unmapped(long start, long end) -> renew(start, end);
        case Change.Discarded(long start, long end) -> discard(start, end);
        case Change.Moved(long start, long end, long to) -> {
          state.memory().move(start, to, end - start);
          renew(start, end);
          state.forget(to, end - start);
        }
        case Change.Signal signal -> handler = signal(signal, step.pc(), time);
        case Change.LastWrites _ -> leaves = true;
        case Change.Exec _ -> {
          leave(state.thread.id.pid());
          state.registers().clearAll();
        }
        case Change.ProcessExit last -> exit = last;
        default -> {}
      }
    }
    for (Change change : step.changes()) {
      switch (change) {
        case Change.MemoryWrite(long address, byte[] bytes) ->
            wrote(address, bytes, handler, leaves || state.thread.exitTime >= 0, time);
        case Change.RegisterWrite write -> state.registers().clear(write.slot());
        case Change.RegistersSet set -> setRegisters(set, handler);
        default -> {}
      }
    }
    saveValues();
    if (exit != null) {
      endProcess(exit);
    }
  }

  private void renew(long start, long end) {
    state.memory().define(start, end - start);
    state.forget(start, end - start);
  }

  /** An allocator discards pages that are free, and they stay so. */
  private void discard(long start, long end) {
    if (state.thread.unchecked == null) {
      renew(start, end);
    }
  }

  private void wrote(long address, byte[] bytes, boolean forHandler, boolean leaving, long time) {
    if (forHandler || leaving) {
      state.memory().store(address, bytes);
    } else {
      calls.wrote(address, bytes);
    }
    // This is what a join waits for.
    if (leaving && state.thread.space.races != null) {
      state.thread.space.races.synchronise(address, bytes.length, time, true);
    }
  }

  /** Returns whether a handler runs. */
  private boolean signal(Change.Signal signal, long pc, long time) {
    CheckedThread thread = state.thread;
    if (signal.fault() && thread.unchecked != null) {
      thread.unchecked.call().faulted();
    } else if (signal.fault()) {
      judgeAttempt(pc, time);
    }
    if (signal.handler() == 0) {
      return false;
    }
    thread.interrupted.add(
        new CheckedThread.Interrupted(
            thread.unchecked, thread.syscall, state.registers().save(), thread.values.clone()));
    if (thread.interrupted.size() > DEEPEST_HANDLERS) {
      thread.interrupted.removeFirst();
    }
    thread.unchecked = null;
    if (thread.space.races != null) {
      thread.space.races.acquire(KernelCalls.THROUGH_KERNEL);
    }
    return true;
  }

  /** An instruction that faults is not in the trace, but its pointer still has its shadow. */
  private void judgeAttempt(long pc, long time) {
    CodeAddress code = state.program.symbols().code(state.thread.id.space(), pc, time);
    Attempt attempt =
        code == null || code.file().isGo()
            ? null
            : state.program.origins().attemptAt(state.thread.id, pc, time);
    for (Attempt.Reach reach : attempt == null ? List.<Attempt.Reach>of() : attempt.reaches()) {
      for (Input input : Stream.of(reach.base(), reach.index()).filter(Objects::nonNull).toList()) {
        int slot =
            input.place() instanceof Place.InRegister part ? part.register().slot() : Register.RSP;
        Birth birth = state.registers().birthOf(slot, -1);
        if (birth != null) {
          state.reportUnset(Deed.MAKES_ADDRESS, time, birth, null);
        } else {
          var _ =
              bounds.isWrong(
                  reach.address(),
                  reach.size(),
                  reach.writes(),
                  state.registers().tag(slot),
                  slot,
                  Bounds.By.CONTRACT_OF_RUNTIME,
                  time);
        }
      }
    }
  }

  private void setRegisters(Change.RegistersSet set, boolean forHandler) {
    CheckedThread thread = state.thread;
    ShadowRegisters registers = state.registers();
    CheckedThread.Entered call = thread.syscall;
    CheckedThread.Interrupted resumed =
        !forHandler
                && call != null
                && SyscallTable.row(call.entry().name()).has(SyscallFact.Trait.RETURNS_FROM_HANDLER)
            ? thread.interrupted.pollLast()
            : null;
    if (resumed != null && resumed.values()[Register.RSP] == set.registers()[Register.RSP]) {
      registers.restore(resumed.shadow());
      thread.unchecked = resumed.unchecked();
    }
    // A register that the kernel changes is no longer what its shadow says. A new thread has its
    // parent's but for a few.
    for (int slot = 0; slot < thread.values.length; slot++) {
      boolean same =
          set.fresh()
              ? slot != Register.RAX
              : set.registers()[slot] == (resumed != null ? resumed.values() : thread.values)[slot];
      if (!same) {
        registers.clear(slot);
      }
    }
  }

  private void enter(long time, Change.SyscallEntry entry) {
    calls.entered(time, entry);
    SyscallRow row = SyscallTable.row(entry.name());
    CheckedThread thread = state.thread;
    if (row.has(SyscallFact.Trait.ENDS_THREAD)) {
      thread.exitTime = time;
      // The next thread may get the same stack.
      state.program.recording().spaces().mappingsAt(thread.id.space(), time).stream()
          .filter(
              mapping ->
                  thread.values[Register.RSP] >= mapping.start()
                      && thread.values[Register.RSP] < mapping.end())
          .forEach(mapping -> state.forget(mapping.start(), mapping.end() - mapping.start()));
    } else if (row.has(SyscallFact.Trait.ENDS_PROCESS)
        && isAlone(thread)
        && thread.unchecked == null) {
      leaks.addAll(new LeakSearch(state).find(time));
    }
  }

  /** After a vfork, two processes share a space. */
  private boolean isAlone(CheckedThread thread) {
    return thread.space.threads.getFirst().id.pid() == thread.id.pid();
  }

  private void endProcess(Change.ProcessExit exit) {
    CheckedThread last = state.thread;
    calls.ended(last.id.pid());
    if (isAlone(last)) {
      end(last.space, exit.signal() == 0);
    } else {
      last.space.threads.removeIf(each -> each.id.pid() == last.id.pid());
    }
    threads.values().removeIf(each -> each.id.pid() == last.id.pid());
  }

  /** An exec takes a process out of its former space. */
  private void leave(int pid) {
    for (CheckedSpace space : List.copyOf(spaces.values())) {
      if (space == state.thread.space || space.threads.isEmpty()) {
        continue;
      }
      if (space.threads.getFirst().id.pid() == pid) {
        release(space);
      } else {
        space.threads.removeIf(each -> each.id.pid() == pid);
      }
    }
  }

  private void end(CheckedSpace space, boolean exited) {
    List<Deadlocks.Waiter> waiters = new ArrayList<>();
    Map<Integer, Long> exits = new HashMap<>();
    for (CheckedThread thread : space.threads) {
      CheckedThread.Entered call =
          thread.interrupted.isEmpty() ? thread.syscall : thread.interrupted.getFirst().syscall();
      if (thread.exitTime >= 0) {
        exits.put(thread.id.tid(), thread.exitTime);
      } else if (call != null
          && SyscallTable.row(call.entry().name()).has(SyscallFact.Trait.SYNCHRONIZES)
          && Futex.waitsForEver(call.entry().arguments())) {
        waiters.add(
            new Deadlocks.Waiter(
                thread.id,
                call.time(),
                call.entry().arguments(),
                space.locks.wantedBy(thread.id.tid()),
                space.locks.holdersAgainst(thread.id.tid())));
      }
    }
    if (!waiters.isEmpty()) {
      standstills.add(
          new Deadlocks.Standstill(
              waiters, exits, !exited && waiters.size() + exits.size() == space.threads.size()));
    }
    if (space.growsHeap && !space.allocates) {
      state.caveats.add(Caveat.NO_ALLOCATOR);
    }
    release(space);
  }

  private void release(CheckedSpace space) {
    spaces.values().remove(space);
    state.shadow.release(space.shadow);
  }

  private void saveValues() {
    Arrays.setAll(state.thread.values, state::register);
  }
}
