package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Role;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Register;
import dev.copal.x86.InstructionKind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The conditional branch that led to a failing call, and the values that it compared. */
final class LastTest {
  private static final int MOST_INSTRUCTIONS = 300;
  private static final int MOST_VALUES = 3;
  private static final int DEEPEST = 4;

  private record Tested(Input input, Tick reader) {}

  private final Inquiry inquiry;
  private final Scene scene;

  LastTest(Inquiry inquiry) {
    this.inquiry = inquiry;
    scene = inquiry.scene;
  }

  /** Shows what the failing function tested last, and returns the latest change to any of it. */
  @Nullable Moment show() {
    return before(inquiry.failure);
  }

  /** Likewise for the function that takes any tick, be it a library's. */
  @Nullable Moment before(Tick tick) {
    List<StackFrame> stack = scene.stack(tick);
    Tick branch = stack.isEmpty() ? null : branchBefore(tick, Scene.entryTime(stack.getFirst()));
    if (branch == null) {
      return null;
    }
    List<Tested> operands = new ArrayList<>();
    Place flags = Scene.registerPlace(branch.thread(), Register.RFLAGS);
    for (OriginStep test : scene.origins.of(flags, branch.time(), 1)) {
      collect(test.tick(), scene.ownPlace(branch), 0, operands);
    }
    return newest(operands.stream().limit(MOST_VALUES).map(this::follow));
  }

  /** Whether the function would not have come to a tick, had its last test gone the other way. */
  boolean decided(Tick tick) {
    Tick branch = branchBefore(tick, Scene.entryTime(scene.stack(tick).getFirst()));
    return branch != null && new BranchArms(scene, branch).decides(tick.pc());
  }

  private @Nullable Moment follow(Tested operand) {
    return new BadValue(inquiry)
        .follow(
            Role.TESTED_VALUE, operand.input.place(), operand.reader.time(), BadValue.Use.NUMBER);
  }

  /** Any of the values may be the wrong one, so the lines that made the others are named too. */
  static @Nullable Moment newest(Stream<@Nullable Moment> made) {
    List<Moment> all = new ArrayList<>();
    made.forEach(moment -> Optional.ofNullable(moment).ifPresent(all::add));
    if (all.isEmpty()) {
      return null;
    }
    Optional<Moment> failed =
        all.stream().filter(moment -> moment.action() instanceof Action.FailsCall).findFirst();
    if (failed.isPresent()) {
      return failed.get();
    }
    Moment newest = Collections.max(all, Comparator.comparingLong(Moment::time));
    List<SourcePlace> others =
        all.stream()
            .map(Moment::place)
            .filter(place -> place.line() > 0 && !place.equals(newest.place()))
            .toList();
    return others.isEmpty()
        ? newest
        : new Moment(
            newest.time(),
            newest.pid(),
            newest.place(),
            new Action.Doubtful(newest.action(), others));
  }

  /** What the test's own line computed is taken apart, and its literals are left out. */
  private void collect(Tick tick, SourcePlace line, int depth, List<Tested> found) {
    for (Input input : scene.origins.inputsOf(tick)) {
      OriginStep source =
          input.forAddress() || input.place().size() > Long.BYTES
              ? null
              : Trail.of(scene, input.place(), tick.time()).source();
      if (source == null) {
        continue;
      }
      boolean here =
          !source.tick().byKernel()
              && scene.ownPlace(source.tick()).equals(line)
              && tick.time() - source.time() < MOST_INSTRUCTIONS
              && line.file() != null;
      boolean flags = "rflags".equals(input.name());
      if ((here || flags || source.tick().facts().is(InstructionKind.SET_IF))
          && source.kind() == OriginStep.Kind.COMPUTED
          && depth < DEEPEST) {
        collect(source.tick(), line, depth + 1, found);
      } else if (!flags && !(here && source.kind() == OriginStep.Kind.CONSTANT)) {
        found.add(new Tested(input, tick));
      }
    }
  }

  /** Calls that returned are passed over. */
  @Nullable Tick branchBefore(Tick from, long notBefore) {
    long time = from.time();
    Place rip = new Place.InRegister(from.thread().tid(), Place.RIP, 0, Long.BYTES);
    for (int done = 0; done < MOST_INSTRUCTIONS && time > notBefore; done++) {
      List<OriginStep> steps = scene.origins.of(rip, time, 2);
      if (steps.isEmpty() || steps.getFirst().kind() == OriginStep.Kind.INITIAL) {
        return null;
      }
      Tick tick = steps.getFirst().tick();
      Block block = tick.block();
      boolean ends = block != null && tick.instruction() == block.instructionCount() - 1;
      if (block != null && ends && block.exit() == Block.Exit.BRANCH && !isInLoader(block)) {
        return tick;
      }
      time =
          block != null && ends && block.exit() == Block.Exit.RETURN
              ? steps.getLast().time()
              : tick.time();
    }
    return null;
  }

  /** The lazy binder runs between a call and its callee. */
  private boolean isInLoader(Block block) {
    return String.valueOf(scene.symbols.moduleOf(block)).startsWith("ld-linux");
  }
}
