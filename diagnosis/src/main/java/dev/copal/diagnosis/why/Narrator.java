package dev.copal.diagnosis.why;

import dev.copal.diagnosis.why.Explanation.Moment;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.Runtimes;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;

/** Tells a trail in a few lines: one for each line of source that the value passed. */
final class Narrator {
  private static final int STEPS_AT_EACH_END = 40;
  private static final int LINES_AT_EACH_END = 6;

  private final Scene scene;
  private final Addresses addresses;

  Narrator(Scene scene) {
    this.scene = scene;
    addresses = new Addresses(scene);
  }

  List<Moment> tell(Trail trail) {
    List<OriginStep> steps = withoutSaves(trail.steps());
    if (steps.size() == 1
        && steps.getFirst().kind() == OriginStep.Kind.INITIAL
        && trail.place() instanceof Place.InMemory memory) {
      Tick reader = scene.tick(trail.time());
      String text = "read from " + addresses.name(memory.address(), reader);
      return List.of(scene.moment(reader, text), moment(steps));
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
    moments.add(new Moment(above.time(), above.pid(), SourcePlace.UNKNOWN, "(more copies)"));
    moments.addAll(last.stream().limit(LINES_AT_EACH_END).map(this::moment).toList().reversed());
    return moments;
  }

  /** What made the bytes of a step that is a source. */
  String source(OriginStep step) {
    String library = step.tick().byKernel() ? null : scene.libraryCall(step.tick());
    String in = library == null ? "" : " in " + library;
    return switch (step.kind()) {
      case CONSTANT ->
          step.note() != null ? step.note() + in : "a constant" + in + ": " + step.instruction();
      case COMPUTED -> "computed" + in + ": " + step.instruction() + inputs(step.tick());
      case SYSCALL -> "from the kernel: " + step.note();
      case FILE -> "from the file " + step.note();
      case UNKNOWN -> "cannot tell: " + step.note();
      default -> Objects.requireNonNullElse(step.note(), "made by the kernel");
    };
  }

  private String inputs(Tick tick) {
    StringJoiner text = new StringJoiner(" and ", ", from ", "").setEmptyValue("");
    for (Input input : scene.origins.inputsOf(tick)) {
      if (!input.forAddress()
          && input.bytes() != null
          && input.place().size() <= Long.BYTES
          && !"rflags".equals(input.name())) {
        text.add(name(input, tick) + " = " + Words.value(input.value(), input.place().size()));
      }
    }
    return text.toString();
  }

  String name(Input input, Tick tick) {
    return input.place() instanceof Place.InMemory memory
        ? "[" + addresses.name(memory.address(), tick) + "]"
        : String.valueOf(input.name());
  }

  /** Leaves out each register that a function pushed, and popped again. */
  private static List<OriginStep> withoutSaves(List<OriginStep> steps) {
    List<OriginStep> kept = new ArrayList<>();
    for (OriginStep step : steps) {
      if (!kept.isEmpty()
          && kept.getLast().place().equals(step.from())
          && Trail.mnemonic(step).equals("push")
          && Trail.mnemonic(kept.getLast()).matches("pop|leave")) {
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
    OriginStep latest = line.getFirst();
    OriginStep earliest = line.getLast();
    OriginStep store =
        line.stream()
            .filter(
                s -> s.place() instanceof Place.InMemory && !place(s).equals(SourcePlace.UNKNOWN))
            .findFirst()
            .orElse(null);
    List<String> parts = new ArrayList<>();
    if (earliest.kind().isSource()) {
      parts.add(source(earliest));
    } else if (earliest.kind() == OriginStep.Kind.PIPE) {
      parts.add("passed by " + earliest.note());
    } else if (earliest.from() instanceof Place.InMemory from) {
      parts.add("read from " + addresses.name(from.address(), earliest.tick()));
    }
    if (store != null && store.kind() == OriginStep.Kind.PIPE && !store.equals(earliest)) {
      parts.add(String.valueOf(store.note()));
    } else if (store != null
        && store.kind() != OriginStep.Kind.PIPE
        && store.place() instanceof Place.InMemory to) {
      String library = scene.libraryCall(store.tick());
      StackFrame frame = addresses.frameHolding(to.address(), store.tick());
      if (frame == null || !Runtimes.include(frame.place())) {
        String name = addresses.name(to.address(), store.tick());
        parts.add("stored " + Words.in(name) + (library == null ? "" : " by " + library));
      }
    }
    if (parts.isEmpty()) {
      parts.add(
          latest.place() instanceof Place.InRegister to
              ? "passed on in " + to.register().name()
              : "passed on");
    }
    return new Moment(
        earliest.time(), earliest.tick().thread().pid(), place(earliest), String.join("; ", parts));
  }
}
