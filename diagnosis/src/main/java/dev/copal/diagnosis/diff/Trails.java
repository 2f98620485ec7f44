package dev.copal.diagnosis.diff;

import dev.copal.diagnosis.findings.Operand;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.Tick;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Register;
import dev.copal.x86.InstructionKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Follows a value that differs back through both runs at once. While the same instruction made it
 * in both, the trail goes on with the input that differs.
 */
final class Trails {
  private static final int MOST_ROUNDS = 40;

  /** The trail in one run. */
  static final class Trail {
    final Run run;
    final List<OriginStep> steps = new ArrayList<>();
    final List<Operand> values = new ArrayList<>();

    private Trail(Run run) {
      this.run = run;
    }
  }

  final Trail first;
  final Trail second;
  Divergence.@Nullable Decider decider;
  private final Set<Long> visited = new HashSet<>();
  private int rounds;

  Trails(Run first, Run second) {
    this.first = new Trail(first);
    this.second = new Trail(second);
  }

  /** Starts with what an instruction read in each run. */
  void fromInstruction(Tick one, Tick other) {
    List<Input> inputs = first.run.origins.inputsOf(one);
    List<Input> otherInputs = second.run.origins.inputsOf(other);
    through(one, inputs, other, otherInputs);
  }

  /** Starts with the first of some registers that differs other than as an address does. */
  void fromRegisters(Tick one, Tick other, boolean addressesToo, int... slots) {
    List<Input> inputs = registers(first.run, one, slots);
    List<Input> otherInputs = registers(second.run, other, slots);
    int chosen = choose(one, inputs, other, otherInputs, addressesToo);
    if (chosen >= 0) {
      first.values.add(operand(first.run, one, inputs.get(chosen)));
      second.values.add(operand(second.run, other, otherInputs.get(chosen)));
      from(
          new Lead(inputs.get(chosen).place(), one.time()),
          new Lead(otherInputs.get(chosen).place(), other.time()));
    }
  }

  void from(Lead one, Lead other) {
    List<OriginStep> steps = one.steps(first.run);
    List<OriginStep> otherSteps = other.steps(second.run);
    for (int i = 0; i < Math.min(steps.size(), otherSteps.size()); i++) {
      if (chose(steps.get(i).tick(), otherSteps.get(i).tick(), steps, otherSteps, i)) {
        first.steps.addAll(steps.subList(0, i + 1));
        second.steps.addAll(otherSteps.subList(0, i + 1));
        from(flags(steps.get(i).tick()), flags(otherSteps.get(i).tick()));
        return;
      }
    }
    first.steps.addAll(steps);
    second.steps.addAll(otherSteps);
    OriginStep maker = Lead.maker(steps);
    OriginStep otherMaker = Lead.maker(otherSteps);
    if (maker != null && otherMaker != null && isNewInBoth(maker.tick(), otherMaker.tick())) {
      through(
          maker.tick(),
          Lead.inputs(first.run, maker),
          otherMaker.tick(),
          Lead.inputs(second.run, otherMaker));
    }
  }

  /**
   * Whether step i is a conditional move that went one way in one run and the other in the other.
   */
  private boolean chose(
      Tick one, Tick other, List<OriginStep> steps, List<OriginStep> otherSteps, int i) {
    return one.facts().is(InstructionKind.MOVE_IF)
        && !Objects.equals(nameOf(steps.get(i).from()), nameOf(otherSteps.get(i).from()))
        && isNewInBoth(one, other);
  }

  private static @Nullable String nameOf(@Nullable Place place) {
    return place instanceof Place.InRegister part ? part.register().name() : null;
  }

  private static Lead flags(Tick tick) {
    return Lead.inRegister(tick.thread().tid(), Register.RFLAGS, 1, tick.time());
  }

  /** A loop in the program is followed once; one in the runtime, such as printf's, to its start. */
  private boolean isNewInBoth(Tick one, Tick other) {
    long key = first.run.keyOf(one);
    return key == second.run.keyOf(other)
        && ++rounds <= MOST_ROUNDS
        && (!first.run.isOwn(one) || visited.add(key));
  }

  private void through(Tick one, List<Input> inputs, Tick other, List<Input> otherInputs) {
    int chosen = choose(one, inputs, other, otherInputs, true);
    if (chosen < 0) {
      return;
    }
    Input input = inputs.get(chosen);
    if ("rflags".equals(input.name())) {
      from(flags(one), flags(other));
      return;
    }
    if (first.values.isEmpty() && first.run.isOwn(one)) {
      decider = new Divergence.Decider.Instruction(one.text(), first.run.spot(one));
      inputs.stream()
          .filter(each -> !each.forAddress())
          .forEach(each -> first.values.add(operand(first.run, one, each)));
      otherInputs.stream()
          .filter(each -> !each.forAddress())
          .forEach(each -> second.values.add(operand(second.run, other, each)));
    }
    from(
        new Lead(input.place(), one.time()),
        new Lead(otherInputs.get(chosen).place(), other.time()));
  }

  /** The input that differs most tellingly, or -1. Addresses may differ for no reason. */
  private int choose(
      Tick one, List<Input> inputs, Tick other, List<Input> otherInputs, boolean addressesToo) {
    int address = -1;
    for (int i = 0; i < Math.min(inputs.size(), otherInputs.size()); i++) {
      if (!Arrays.equals(inputs.get(i).bytes(), otherInputs.get(i).bytes())) {
        if (!isAddress(first.run, one, inputs.get(i))
            || !isAddress(second.run, other, otherInputs.get(i))) {
          return i;
        } else if (addressesToo && (address < 0 || !inputs.get(i).forAddress())) {
          address = i;
        }
      }
    }
    return address;
  }

  private static boolean isAddress(Run run, Tick tick, Input input) {
    return input.place().size() == Long.BYTES
        && run.addresses.isMapped(tick.thread().space(), input.value(), tick.time());
  }

  private static List<Input> registers(Run run, Tick tick, int[] slots) {
    ThreadState state = run.recording.registers().of(tick.thread().tid(), tick.time());
    return state == null
        ? List.of()
        : Arrays.stream(slots)
            .mapToObj(Register::at)
            .map(
                register ->
                    new Input(
                        new Place.InRegister(tick.thread().tid(), register, 0, Long.BYTES),
                        register.name(),
                        register.bytes(state.slots()),
                        false))
            .toList();
  }

  private static Operand operand(Run run, Tick tick, Input input) {
    return Operand.of(
        input, run.operand(input.place(), tick.time(), OptionalLong.empty()).pointee());
  }
}
