package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Handling;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Operand;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.symbols.eval.Mentions;
import dev.copal.x86.InstructionKind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shortens a trail to a few moments: one for each line of source that the value passed. */
final class TrailSummary {
  private static final int STEPS_AT_EACH_END = 40;
  private static final int LINES_AT_EACH_END = 6;

  private final Scene scene;

  TrailSummary(Scene scene) {
    this.scene = scene;
  }

  List<Moment> of(Trail trail) {
    List<OriginStep> steps = withoutSaves(trail.steps());
    if (steps.size() == 1
        && steps.getFirst().kind() == OriginStep.Kind.INITIAL
        && trail.place() instanceof Place.InMemory memory) {
      Tick reader = scene.tick(trail.time());
      Handling read =
          new Handling.Read(
              scene.addresses.seenBy(reader, memory.address()), named(reader, memory.address()));
      return List.of(scene.moment(reader, new Action.Handles(List.of(read))), moment(steps));
    } else if (steps.size() <= 2 * STEPS_AT_EACH_END) {
      List<List<OriginStep>> lines = byLine(steps);
      if (lines.size() <= 2 * LINES_AT_EACH_END + 1) {
        return lines.stream().map(this::moment).toList();
      }
    }
    int end = Math.min(STEPS_AT_EACH_END, steps.size() / 2);
    List<List<OriginStep>> first = byLine(steps.subList(0, end));
    List<List<OriginStep>> last =
        byLine(steps.subList(steps.size() - end, steps.size())).reversed();
    List<Moment> moments = new ArrayList<>();
    first.stream().limit(LINES_AT_EACH_END).map(this::moment).forEach(moments::add);
    Moment above = moments.getLast();
    moments.add(
        new Moment(above.time(), above.pid(), SourcePlace.UNKNOWN, Action.Plain.MORE_COPIES));
    moments.addAll(last.stream().limit(LINES_AT_EACH_END).map(this::moment).toList().reversed());
    return moments;
  }

  private Handling made(OriginStep source) {
    Tick tick = source.tick();
    List<Operand> inputs = new ArrayList<>();
    for (Input input :
        source.kind() == OriginStep.Kind.COMPUTED
            ? scene.origins.inputsOf(tick)
            : List.<Input>of()) {
      if (!input.forAddress()
          && input.bytes() != null
          && input.place().size() <= Long.BYTES
          && !"rflags".equals(input.name())) {
        inputs.add(
            Operand.of(
                input,
                input.place() instanceof Place.InMemory memory
                    ? scene.addresses.seenBy(tick, memory.address())
                    : null));
      }
    }
    return new Handling.Made(source, tick.byKernel() ? null : scene.libraryCall(tick), inputs);
  }

  /** Leaves out each register that a function pushed, and popped again. */
  private static List<OriginStep> withoutSaves(List<OriginStep> steps) {
    List<OriginStep> kept = new ArrayList<>();
    for (OriginStep step : steps) {
      if (!kept.isEmpty()
          && kept.getLast().place().equals(step.from())
          && step.tick().facts().is(InstructionKind.PUSH)
          && kept.getLast().tick().facts().is(InstructionKind.POP, InstructionKind.LEAVE)) {
        kept.removeLast();
      } else {
        kept.add(step);
      }
    }
    return kept;
  }

  private List<List<OriginStep>> byLine(List<OriginStep> steps) {
    List<List<OriginStep>> lines = new ArrayList<>();
    SourcePlace last = null;
    for (OriginStep step : steps) {
      SourcePlace place = place(step);
      // Line 0 marks a compiler's own moves, which go with the line that they serve.
      boolean between = last != null && last.file() != null && last.line() == 0;
      if (!place.equals(last) && !between) {
        lines.add(new ArrayList<>());
      }
      lines.getLast().add(step);
      last = place;
    }
    return lines;
  }

  private SourcePlace place(OriginStep step) {
    return switch (step.kind()) {
      case FILE, INITIAL, UNKNOWN -> SourcePlace.UNKNOWN;
      default -> scene.ownPlace(step.tick());
    };
  }

  private Moment moment(List<OriginStep> line) {
    OriginStep earliest = line.getLast();
    OriginStep store =
        line.stream()
            .filter(
                s -> s.place() instanceof Place.InMemory && !place(s).equals(SourcePlace.UNKNOWN))
            .findFirst()
            .orElse(null);
    List<Handling> parts = new ArrayList<>();
    if (earliest.kind().isSource()) {
      parts.add(made(earliest));
    } else if (earliest.kind() == OriginStep.Kind.PIPE) {
      parts.add(new Handling.Sent(earliest));
    } else if (earliest.from() instanceof Place.InMemory from) {
      parts.add(
          new Handling.Read(
              scene.addresses.seenBy(earliest.tick(), from.address()),
              named(earliest.tick(), from.address())));
    }
    if (store != null && store.kind() == OriginStep.Kind.PIPE && !store.equals(earliest)) {
      parts.add(new Handling.Received(store));
    } else if (store != null
        && store.kind() != OriginStep.Kind.PIPE
        && store.place() instanceof Place.InMemory to) {
      StackFrame frame = scene.addresses.stacks().frameHolding(to.address(), store.tick());
      if (frame == null || frame.place().isOwn()) {
        parts.add(
            new Handling.Stored(
                scene.addresses.seenBy(store.tick(), to.address()),
                named(store.tick(), to.address()),
                scene.libraryCall(store.tick())));
      }
    }
    if (parts.isEmpty()) {
      parts.add(new Handling.Moved(line.getFirst().place()));
    }
    return new Moment(
        earliest.time(),
        earliest.tick().thread().pid(),
        place(earliest),
        new Action.Handles(parts));
  }

  /** How the line that takes a tick names an address, if it does. */
  private @Nullable String named(Tick tick, long address) {
    Mentions mentions =
        tick.byKernel() ? null : scene.program.expressions().mentions(tick.thread(), tick.time());
    Mentions.Mention mention =
        mentions == null ? null : mentions.objectAt(address, address, address);
    return mention == null ? null : mention.text();
  }
}
