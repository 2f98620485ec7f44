package dev.copal.diagnosis.diff;

import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.Tick;
import dev.copal.program.io.SystemCallFacts;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import dev.copal.x86.InstructionKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says what each run did at a difference, and why. */
final class Explainer {
  private static final int RECENT_CALLS = 3;
  private static final int[] ARGUMENTS = {Register.RDI, Register.RSI, Register.RDX};

  private record Landing(Optional<String> build, long elfAddress) {}

  private final Run first;
  private final Run second;

  Explainer(Run first, Run second) {
    this.first = first;
    this.second = second;
  }

  Divergence fork(Divergence.Kind kind, Divergence.ThreadName who, Paths.Fork fork) {
    Tick one = lastShared(first, fork.first());
    Tick other = lastShared(second, fork.second());
    Trails trails = new Trails(first, second);
    if (kind != Divergence.Kind.KILLED && fork.first().last() >= 0 && !followFault(trails, fork)) {
      followBranch(trails, one, other);
    }
    String instruction = fork.first().last() < 0 ? null : one.text();
    return divergence(
        kind,
        who,
        instruction,
        trails,
        one,
        outcome(first, fork.first()),
        other,
        outcome(second, fork.second()));
  }

  /** A difference in data, which some bytes of each run show. */
  Divergence data(Divergence.Kind kind, Divergence.ThreadName who, Shown one, Shown other) {
    Trails trails = new Trails(first, second);
    Lead lead = one.lead();
    Lead otherLead = other.lead();
    if (lead != null && otherLead != null) {
      trails.from(lead, otherLead);
    }
    return divergence(
        kind,
        who,
        null,
        trails,
        ownCause(trails.first, one),
        one.outcome(),
        ownCause(trails.second, other),
        other.outcome());
  }

  /** What one run did at a time, and the value that it did it with, if there is one. */
  record Shown(long time, Outcome outcome, @Nullable Lead lead) {}

  /** The last of the program's instructions to handle the value says more than libc's write. */
  private static Tick ownCause(Trails.Trail trail, Shown shown) {
    return trail.steps.stream()
        .map(OriginStep::tick)
        .filter(trail.run::isOwn)
        .findFirst()
        .orElseGet(() -> trail.run.tickAt(shown.time()));
  }

  private Divergence divergence(
      Divergence.Kind kind,
      Divergence.ThreadName who,
      @Nullable String instruction,
      Trails trails,
      Tick one,
      Outcome outcome,
      Tick other,
      Outcome otherOutcome) {
    List<SystemCall> calls = recentCalls(first, one);
    List<SystemCall> otherCalls = recentCalls(second, other);
    return new Divergence(
        kind,
        who,
        instruction,
        trails.decider,
        side(trails.first, one, outcome, calls, otherCalls),
        side(trails.second, other, otherOutcome, otherCalls, calls));
  }

  private static Divergence.Side side(
      Trails.Trail trail,
      Tick tick,
      Outcome outcome,
      List<SystemCall> calls,
      List<SystemCall> otherCalls) {
    Run run = trail.run;
    List<Divergence.Remark> remarks = new ArrayList<>();
    run.libraryCaller(tick)
        .ifPresent(caller -> remarks.add(new Divergence.Remark.CalledFrom(caller)));
    for (SystemCall call : calls) {
      long error = Run.errorOf(call);
      if (error != 0 && otherCalls.stream().noneMatch(each -> Run.errorOf(each) == error)) {
        remarks.add(new Divergence.Remark.FailedCall(call, run.pathOf(call), error));
      }
    }
    LostUpdates.along(run, trail.steps).ifPresent(remarks::add);
    return new Divergence.Side(
        run.spot(tick), outcome, trail.values, Hops.of(run, trail.steps), remarks);
  }

  private static List<SystemCall> recentCalls(Run run, Tick tick) {
    return run.lastCalls(
        call -> call.thread().equals(tick.thread()) && !SystemCallFacts.synchronizes(call),
        tick.time(),
        RECENT_CALLS);
  }

  private static Tick lastShared(Run run, Paths.Position at) {
    long time = at.last() >= 0 ? at.last() : at.next() >= 0 ? at.next() : at.life().startTime();
    return run.tickAt(Math.max(time, run.recording.trace().startTime()));
  }

  /** If the instruction that one run went on with faulted in the other, follows its registers. */
  private boolean followFault(Trails trails, Paths.Fork fork) {
    boolean inFirst = fork.first().next() < 0;
    Run crashed = inFirst ? first : second;
    Run survived = inFirst ? second : first;
    Paths.Position end = inFirst ? fork.first() : fork.second();
    Timed fault = end.next() < 0 ? crashed.fatalSignal(end.life()) : null;
    if (fault == null) {
      return false;
    }
    Tick ran = survived.tickAt((inFirst ? fork.second() : fork.first()).next());
    Tick faulted = new Tick(fault.time(), fault.thread(), fault.pc(), null, 0);
    if (crashed.spot(faulted).elfAddress() != survived.spot(ran).elfAddress()) {
      return false;
    }
    int[] slots =
        survived.origins.inputsOf(ran).stream()
            .sorted(Comparator.comparing(input -> !input.forAddress()))
            .mapToInt(
                input ->
                    input.place() instanceof Place.InRegister part ? part.register().slot() : -1)
            .filter(slot -> slot >= 0 && slot < Register.RFLAGS)
            .toArray();
    trails.decider = new Divergence.Decider.Instruction(ran.text(), survived.spot(ran));
    trails.fromRegisters(inFirst ? faulted : ran, inFirst ? ran : faulted, true, slots);
    return true;
  }

  /** Where the runtime made the choice, the values are those that the program handed to it. */
  private void followBranch(Trails trails, Tick one, Tick other) {
    if (!Objects.equals(landing(first, one), landing(second, other))) {
      trails.fromInstruction(one, other);
    } else if (one.facts().is(InstructionKind.RETURN)) {
      trails.decider = new Divergence.Decider.InRuntime(true);
      trails.fromRegisters(one, other, false, Register.RAX);
    } else if (one.facts().is(InstructionKind.CALL, InstructionKind.JUMP)
        || (one.block() != null && one.block().exit() == Block.Exit.SYSCALL)) {
      trails.decider = new Divergence.Decider.InRuntime(false);
      trails.fromRegisters(one, other, false, ARGUMENTS);
    }
  }

  /** Where an instruction led, in a form that can be compared between runs. */
  private static @Nullable Landing landing(Run run, Tick tick) {
    ThreadState after = run.recording.registers().of(tick.thread().tid(), tick.time() + 1);
    CodeAddress code =
        after == null ? null : run.symbols.code(tick.thread().space(), after.rip(), tick.time());
    return code == null ? null : new Landing(code.file().buildId(), code.elfAddress());
  }

  private static Outcome outcome(Run run, Paths.Position at) {
    ThreadLife life = at.life();
    if (at.next() >= 0) {
      Tick next = run.tickAt(at.next());
      String signal = null;
      for (Timed timed : run.signals) {
        if (timed.thread().tid() == life.tid()
            && timed.time() > at.last()
            && timed.time() < at.next()
            && timed.change() instanceof Change.Signal got) {
          signal = got.name();
        }
      }
      return new Outcome.GoesOn(signal, run.spot(next));
    }
    Timed fatal = run.fatalSignal(life);
    List<SystemCall> last =
        run.lastCalls(call -> call.thread().tid() == life.tid(), life.endTime(), 1);
    SystemCall waiting = last.isEmpty() || last.getFirst().exit() != null ? null : last.getFirst();
    if (waiting != null && SystemCallFacts.endsThread(waiting)) {
      return new Outcome.EndsThread();
    } else if (fatal != null && fatal.thread().tid() == life.tid()) {
      Spot spot = run.spot(new Tick(fatal.time(), fatal.thread(), fatal.pc(), null, 0));
      return new Outcome.Ends(run.status(life), spot, null);
    }
    return new Outcome.Ends(
        run.status(life),
        null,
        waiting == null || SystemCallFacts.endsProcess(waiting) ? null : waiting.entry().name());
  }
}
