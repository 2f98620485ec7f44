package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Role;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Access;
import dev.copal.program.addresses.Addresses;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.origin.Attempt;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.x86.InstructionKind;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Shows where a bad value came from, and blames the step at which it went wrong. */
final class BadValue {
  private static final int MOST_SUMS = 5;
  private static final int MOST_STEPS = 60;
  private static final int MOST_LOADS = 2;
  private static final long LARGEST_OFFSET = 1 << 20;
  private static final Set<InstructionKind> ARITHMETIC =
      EnumSet.of(
          InstructionKind.ADD,
          InstructionKind.SUBTRACT,
          InstructionKind.LOAD_ADDRESS,
          InstructionKind.COUNT,
          InstructionKind.AND,
          InstructionKind.SHIFT_LEFT,
          InstructionKind.SIGNED_MULTIPLY,
          InstructionKind.LEAVE);

  /** What the value is meant to be. */
  enum Use {
    POINTER,
    /** Arithmetic on it is followed only while it is plain which input is wrong. */
    INDEX,
    /** The instruction that computed it is its source. */
    NUMBER
  }

  private final Inquiry inquiry;
  private final Scene scene;
  private final TrailSummary summary;

  BadValue(Inquiry inquiry) {
    this.inquiry = inquiry;
    scene = inquiry.scene;
    summary = new TrailSummary(scene);
  }

  /** Returns the moment that is most to blame, if the trail shows one. */
  @Nullable Moment follow(Role what, Place place, long time, Use use) {
    inquiry.suggestOrigin(place, time);
    long value = scene.value(place, time);
    Trail trail = Trail.of(scene, place, time);
    Topic topic =
        new Topic.OriginOf(what, value, place.size(), use == Use.POINTER, trail.sources());
    List<Moment> moments = new ArrayList<>();
    Set<Long> sums = new HashSet<>();
    while (true) {
      boolean wild =
          use == Use.POINTER
              && !Addresses.isNull(value)
              && !scene.addresses.isAccessible(inquiry.space(), value, time);
      inquiry.trails.add(trail);
      int cut = wild ? cutOf(trail) : -1;
      if (cut >= 0) {
        return blameCut(topic, moments, trail, cut);
      }
      Misuse.Found misuse = new Misuse(scene).along(trail, wild);
      moments.addAll(summary.of(misuse == null ? trail : trail.upTo(misuse.step())));
      OriginStep source = trail.source();
      Moment cause =
          misuse != null ? misuse.cause() : wild ? Unmapping.under(inquiry, value, trail) : null;
      Input next =
          cause != null || source == null || use == Use.NUMBER ? null : wrongInput(source, use);
      if (source == null
          || next == null
          || !sums.add(source.tick().pc())
          || sums.size() > MOST_SUMS) {
        inquiry.add(topic, moments);
        inquiry.add(misuse == null ? null : misuse.evidence());
        if (cause == null && use == Use.POINTER) {
          showIndex(trail);
        }
        return cause != null ? cause : blame(what, trail);
      }
      if (use == Use.POINTER && isOffset(source, next)) {
        use = Use.INDEX;
        what = Role.INDEX;
      }
      value = next.value();
      trail = Trail.of(scene, next.place(), source.time());
    }
  }

  /** The latest step that took part of a good pointer for the whole, or -1. */
  private int cutOf(Trail trail) {
    for (int i = 0; i < Math.min(trail.steps().size(), MOST_STEPS); i++) {
      OriginStep step = trail.steps().get(i);
      if (step.firstByte() == 0
          && step.from() != null
          && step.from().size() < Long.BYTES
          && wholeOf(step) != scene.value(trail.place(), trail.time())
          && step.from() instanceof Place.InRegister part
          && part.firstByte() == 0
          && part.size() == Integer.BYTES
          && scene.addresses.isAccessible(inquiry.space(), wholeOf(step), step.time())) {
        return i;
      }
    }
    return -1;
  }

  private long wholeOf(OriginStep step) {
    return step.from() instanceof Place.InRegister part
        ? scene.register(step.tick().thread(), part.register().slot(), step.time())
        : 0;
  }

  private Moment blameCut(Topic topic, List<Moment> moments, Trail trail, int cut) {
    OriginStep step = trail.steps().get(cut);
    Moment cause = scene.moment(step.tick(), new Action.CutsPointer(wholeOf(step), Integer.BYTES));
    moments.addAll(cut == 0 ? List.of() : summary.of(trail.upTo(cut - 1)));
    moments.add(cause);
    inquiry.add(topic, moments);
    return cause;
  }

  /** A value that is read from an array may be wrong because the index is. */
  private void showIndex(Trail trail) {
    trail.steps().stream()
        .filter(
            step -> step.from() instanceof Place.InMemory && scene.libraryCall(step.tick()) == null)
        .limit(MOST_LOADS)
        .forEach(
            load -> {
              Attempt attempt =
                  scene.origins.attemptAt(load.tick().thread(), load.tick().pc(), load.time());
              for (Attempt.Reach reach :
                  attempt == null ? List.<Attempt.Reach>of() : attempt.reaches()) {
                Input index = reach.index();
                if (index != null && reach.scale() > 1) {
                  var _ = follow(Role.INDEX, index.place(), load.time(), Use.NUMBER);
                }
              }
            });
  }

  private @Nullable Moment blame(Role what, Trail trail) {
    OriginStep source = trail.source();
    if (source == null || source.kind() == OriginStep.Kind.UNKNOWN) {
      return null;
    }
    if (source.kind() == OriginStep.Kind.FILE || source.kind() == OriginStep.Kind.INITIAL) {
      List<OriginStep> steps = trail.steps();
      Tick reader =
          steps.size() > 1 ? steps.get(steps.size() - 2).tick() : scene.tick(trail.time());
      if (!(source.place() instanceof Place.InMemory memory)
          || (source.kind() == OriginStep.Kind.INITIAL
              && source.time() < scene.recording.trace().startTime())) {
        return null;
      }
      if (what == Role.TESTED_VALUE && !scene.ownPlace(reader).hasOwnSource()) {
        return null;
      }
      String library = scene.libraryCall(reader);
      if (library != null && !library.matches("mem.*|str.*cpy")) {
        return scene.moment(reader, new Action.GetsFrom(what, library));
      }
      return scene.moment(
          reader,
          new Action.ReadsUnwritten(what, scene.addresses.seenBy(reader, memory.address())));
    }
    String library = scene.libraryCall(source.tick());
    if (what != Role.VALUE && source.value() == 0 && isClearing(trail, library)) {
      return scene.moment(
          source.tick(), new Action.Clears(what == Role.NULL_POINTER ? Role.POINTER : what));
    }
    Tick test = what == Role.NULL_POINTER ? NullTests.along(scene, trail, source) : null;
    if (test != null) {
      return scene.moment(test, Action.Plain.TESTS_FOR_NULL);
    }
    Moment failed =
        library == null && !source.tick().byKernel()
            ? null
            : new FailedCalls(inquiry).behind(source.tick());
    if (failed != null && what == Role.TESTED_VALUE) {
      return failed;
    }
    Action.Making making =
        source.tick().byKernel()
            ? Action.Making.BY_KERNEL
            : source.kind() == OriginStep.Kind.CONSTANT
                ? Action.Making.SET
                : Action.Making.COMPUTED;
    if (library != null) {
      return scene.moment(source.tick(), new Action.GetsFrom(what, library));
    }
    Action makes = new Action.Makes(what, making);
    List<SourcePlace> others = what == Role.VALUE ? List.of() : accomplices(what, trail, source);
    return scene.moment(
        source.tick(), others.isEmpty() ? makes : new Action.Doubtful(makes, others));
  }

  /**
   * Other lines that may as well be at fault: those that computed the inputs of a tested value, or
   * the test that let a local keep the constant with which it started.
   */
  private List<SourcePlace> accomplices(Role what, Trail trail, OriginStep source) {
    Stream<Tick> ticks =
        switch (source.kind()) {
          case COMPUTED ->
              what != Role.TESTED_VALUE
                  ? Stream.empty()
                  : operands(source).stream()
                      .flatMap(
                          input ->
                              Stream.ofNullable(
                                  Trail.of(scene, input.place(), source.time()).source()))
                      .filter(step -> step.kind() == OriginStep.Kind.COMPUTED)
                      .map(OriginStep::tick);
          case CONSTANT -> testSince(trail, source).stream();
          default -> Stream.empty();
        };
    SourcePlace own = scene.ownPlace(source.tick());
    return ticks
        .map(scene::ownPlace)
        .filter(place -> place.hasOwnSource() && !place.isSameLine(own))
        .distinct()
        .toList();
  }

  /** The last test by the call that set a local, if that call is still running at the failure. */
  private Optional<Tick> testSince(Trail trail, OriginStep source) {
    boolean storesAway =
        trail.steps().stream()
            .anyMatch(
                step ->
                    step.place() instanceof Place.InMemory memory
                        && scene.ownPlace(step.tick()).isSameLine(scene.ownPlace(source.tick()))
                        && scene.addresses.stacks().frameHolding(memory.address(), step.tick())
                            == null);
    List<StackFrame> then = scene.stack(source.tick());
    List<StackFrame> stack = inquiry.stack();
    for (int depth = 0; !storesAway && !then.isEmpty() && depth < stack.size(); depth++) {
      if (Scene.entryTime(stack.get(depth)) == Scene.entryTime(then.getFirst())) {
        Tick running = depth == 0 ? inquiry.failure : scene.callOf(stack.get(depth - 1), stack);
        return Optional.ofNullable(new LastTest(inquiry).branchBefore(running, source.time()));
      }
    }
    return Optional.empty();
  }

  /**
   * Whether a zero was first stored along with its neighbours, and so says nothing of this value in
   * particular.
   */
  private boolean isClearing(Trail trail, @Nullable String library) {
    OriginStep store =
        trail.steps().reversed().stream()
            .filter(step -> step.place() instanceof Place.InMemory)
            .findFirst()
            .orElse(null);
    if (store == null
        || store.tick().byKernel()
        || !(store.place() instanceof Place.InMemory(int space, long address, _))) {
      return false;
    }
    Access write = scene.recording.memory().lastWrite(space, address, 1, store.time() + 1);
    return String.valueOf(library).matches("memset|bzero|calloc")
        || (write != null && write.size() > Long.BYTES)
        || store.tick().facts().repeats();
  }

  /** The one input of some address arithmetic that can be at fault. */
  private @Nullable Input wrongInput(OriginStep source, Use use) {
    if (source.kind() != OriginStep.Kind.COMPUTED
        || !ARITHMETIC.contains(source.tick().facts().kind())) {
      return null;
    }
    List<Input> inputs = operands(source);
    if (use == Use.INDEX) {
      // Scaling belongs to the access; anything else made the index.
      return inputs.size() == 1 && source.value() != 0 && isScaling(source, inputs.getFirst())
          ? inputs.getFirst()
          : null;
    }
    List<Input> suspects = inputs.stream().filter(input -> !isPointer(input, source)).toList();
    if (suspects.size() == 2) {
      boolean nullSum = Addresses.isNull(source.value());
      suspects =
          suspects.stream()
              .filter(
                  input -> nullSum ? input.value() == 0 : Math.abs(input.value()) > LARGEST_OFFSET)
              .toList();
      // Null plus nothing: compilers add the offset to the pointer.
      return suspects.size() == 2 && nullSum
          ? loadedWhole(suspects, source)
          : suspects.size() == 1 ? suspects.getFirst() : null;
    }
    return suspects.size() == 1 ? suspects.getFirst() : null;
  }

  /** Of two zeros, the pointer is the one that was not computed or widened just before. */
  private @Nullable Input loadedWhole(List<Input> inputs, OriginStep sum) {
    List<Input> copies =
        inputs.stream()
            .filter(
                input ->
                    scene.origins.of(input.place(), sum.time(), 1).stream()
                        .findFirst()
                        .filter(step -> step.from() != null && step.from().size() == Long.BYTES)
                        .isPresent())
            .toList();
    return copies.size() == 1 ? copies.getFirst() : null;
  }

  private boolean isScaling(OriginStep step, Input input) {
    return step.tick().facts().is(InstructionKind.SHIFT_LEFT, InstructionKind.LOAD_ADDRESS)
        && input.value() != 0
        && step.value() % input.value() == 0;
  }

  private boolean isOffset(OriginStep sum, Input chosen) {
    return operands(sum).stream().anyMatch(input -> !input.equals(chosen) && isPointer(input, sum));
  }

  private List<Input> operands(OriginStep step) {
    boolean leaves = step.tick().facts().is(InstructionKind.LEAVE);
    return scene.origins.inputsOf(step.tick()).stream()
        .filter(input -> leaves ? "rbp".equals(input.name()) : !input.forAddress())
        .toList();
  }

  private boolean isPointer(Input input, OriginStep step) {
    return scene.addresses.isAccessible(step.tick().thread().space(), input.value(), step.time());
  }
}
