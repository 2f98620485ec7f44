package dev.copal.diagnosis.check;

import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.shadow.Birth;
import dev.copal.diagnosis.shadow.ShadowBlock;
import dev.copal.diagnosis.shadow.ShadowListener;
import dev.copal.diagnosis.shadow.ShadowMachine;
import dev.copal.diagnosis.shadow.ShadowMemory;
import dev.copal.diagnosis.threads.Atomics;
import dev.copal.diagnosis.threads.Races;
import dev.copal.index.scan.Pass;
import dev.copal.index.scan.ScannedSegment;
import dev.copal.index.tables.Use;
import dev.copal.index.verify.Verdict;
import dev.copal.program.Program;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.Replay;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The replay of a whole trace with its shadow. The other cores decode and translate ahead of it.
 */
final class CheckPass implements Pass<CheckPass.Prepared>, ShadowListener, AutoCloseable {
  /** A segment's blocks, and the hook of each. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  record Prepared(ShadowBlock[] blocks, @Nullable Runnable[] hooks) {}

  final CheckState state;
  final KernelEvents events;
  final Hooks hooks;

  private final ShadowMachine shadow;
  private final Machine machine;
  private final Replay replay;
  private final Bounds bounds;
  private final Atomics atomics;
  private Prepared prepared = new Prepared(new ShadowBlock[0], new Runnable[0]);

  @SuppressWarnings("NullAway") // The shadow calls this listener only once it runs.
  CheckPass(Program program, Arenas arenas) {
    boolean threads =
        program.recording().processes().threads().stream()
            .anyMatch(thread -> thread.tid() != thread.pid());
    shadow = new ShadowMachine(program, this, threads ? this::takeRows : null);
    machine = shadow.machine();
    replay = new Replay(machine, this::run);
    state = new CheckState(program, shadow, replay);
    bounds = new Bounds(state);
    atomics = new Atomics(program);
    hooks = new Hooks(state, bounds, arenas, threads);
    events = new KernelEvents(state, bounds, this::newRaces);
  }

  @Override
  public Supplier<Prepared> map(ScannedSegment segment) {
    ShadowBlock[] blocks = shadow.translate(segment.decoded().timeline());
    var part =
        new Prepared(
            blocks, Stream.of(blocks).map(each -> hooks.at(each.block())).toArray(Runnable[]::new));
    return () -> part;
  }

  @Override
  public void fold(ScannedSegment segment, Prepared part) {
    prepared = part;
    state.segmentStart = segment.info().startTime();
    replay.start(segment.decoded(), Replay.Detail.MEMORY);
    shadow.start(part.blocks, number -> part.hooks[number] != null, state.segmentStart);
    events.startSegment(segment.number());
    while (replay.advance()) {
      events.passed(replay);
    }
  }

  private void run(int endRun) {
    while (machine.run < endRun) {
      CheckedThread thread = state.thread;
      Runnable hook = thread.unchecked != null ? null : prepared.hooks[machine.runs[machine.run]];
      if (hook != null) {
        hook.run();
      }
      if (thread.unchecked != null) {
        runUnchecked(thread.unchecked, endRun);
      } else {
        shadow.run(endRun);
      }
    }
  }

  /** Goes on to the next run that could leave the call. */
  private void runUnchecked(CheckedThread.Unchecked unchecked, int endRun) {
    int end = machine.run;
    Block.Exit exit;
    do {
      exit = prepared.blocks[machine.runs[end++]].block().exit();
    } while (end < endRun && exit != Block.Exit.RETURN && exit != Block.Exit.INDIRECT_JUMP);
    while (machine.run < end) {
      machine.execute(end);
      unchecked.call().accessed(machine.accesses);
      machine.accesses.clear();
    }
    long above = state.register(Register.RSP) - unchecked.returnSlot();
    if (above > 0) {
      state.thread.unchecked = null;
      state.registers().clearResults();
      // Otherwise an exception or a longjmp has left it.
      if (exit == Block.Exit.RETURN && above == Long.BYTES) {
        unchecked.call().returned();
        // The caller may have jumped here, as its last act.
        if (state.memory().state(unchecked.returnSlot()) == ShadowMemory.WATCHED) {
          state.memory().define(unchecked.returnSlot(), 1);
          returned(unchecked.returnSlot());
        }
        state.memory().setTag(unchecked.returnSlot(), Long.BYTES, 0);
      }
    }
  }

  @Override
  public Verdict access(Reach reach) {
    return bounds.judge(reach, Bounds.By.INSTRUCTION, shadow.time());
  }

  @Override
  public void usesUndefined(Use use, Birth birth) {
    Deed deed =
        switch (use) {
          case BRANCH -> Deed.BRANCHES;
          case ADDRESS -> Deed.MAKES_ADDRESS;
          case JUMP -> Deed.JUMPS;
        };
    state.reportUnset(deed, shadow.time(), birth, null);
  }

  @Override
  public void returned(long slot) {
    Runnable action = state.thread.returns.remove(slot);
    if (action != null) {
      action.run();
    }
  }

  private void takeRows() {
    Races races = state.thread.space.races;
    if (races != null) {
      races.accesses(machine.accesses, replay.timeline(), state.segmentStart);
    }
  }

  /** Goroutines move between threads, so threads say nothing of them. */
  private @Nullable Races newRaces(CheckedSpace space) {
    int number = space.threads.getFirst().id.space();
    if (state.program.recording().spaces().modulesOf(number).stream()
        .anyMatch(module -> module.executable() && state.program.symbols().file(module).isGo())) {
      return null;
    }
    return new Races(
        atomics,
        number,
        (address, size, write, time, other) ->
            state.report(
                FindingKind.DATA_RACE,
                write ? Deed.WRITES : Deed.READS,
                time,
                address,
                size,
                () ->
                    new Sighting.OfRace(
                        other.time(),
                        other.write(),
                        space.locks.heldAt(state.thread.id.tid(), time),
                        space.locks.heldAt(
                            state.program.recording().threadAt(other.time()).tid(),
                            other.time()))));
  }

  boolean sawThreadsWithoutSource() {
    return atomics.lackedSource();
  }

  @Override
  public void close() {
    shadow.close();
  }
}
