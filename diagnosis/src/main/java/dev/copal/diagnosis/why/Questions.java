package dev.copal.diagnosis.why;

import dev.copal.base.ByteString;
import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.findings.Role;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.io.Line;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.program.values.Expressions;
import dev.copal.trace.model.Register;
import dev.copal.x86.InstructionKind;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;

/** Explains a moment, a value or a line of output that the user asks about. */
final class Questions {
  /** A call's arguments are set no longer before it. */
  private static final int ARGUMENT_TICKS = 30;

  private Questions() {}

  static Inquiry moment(Scene scene, Tick tick, Failure headline) {
    Inquiry inquiry = at(scene, tick);
    inquiry.headline = headline;
    Tick own = Exits.ownTick(scene, tick);
    List<StackFrame> stack = scene.stack(own);
    new LastTest(inquiry).before(own);
    // A function that tests nothing is here because its caller was.
    if (inquiry.evidence.isEmpty() && stack.size() > 1 && Scene.entryTime(stack.getFirst()) >= 0) {
      new LastTest(inquiry).before(scene.callOf(stack.getFirst(), stack));
    }
    return inquiry;
  }

  static Inquiry value(Scene scene, Tick tick, String expression) {
    Inquiry inquiry = at(scene, tick);
    var context =
        new Expressions.Context(tick.thread(), tick.time(), Scene.ownDepth(scene.stack(tick)));
    inquiry.headline =
        new Failure.AskedValue(expression, scene.program.expressions().text(expression, context));
    Expressions.Whereabouts where = scene.program.expressions().whereabouts(expression, context);
    inquiry.cause =
        new BadValue(inquiry).follow(Role.VALUE, where.place(), where.time(), BadValue.Use.NUMBER);
    return inquiry;
  }

  /** The first line that has a text, from a time on. */
  static Inquiry output(Scene scene, String text, long from, OptionalInt pid) {
    Line line =
        scene.output.printedLines().stream()
            .filter(
                each ->
                    each.time() >= from
                        && each.pid() == pid.orElse(each.pid())
                        && ByteString.of(each.bytes()).toString().contains(text))
            .findFirst()
            .orElseThrow(
                () -> new IllegalArgumentException("no line of the output has '" + text + "'"));
    Tick own = Exits.ownTick(scene, scene.tick(line.time()));
    Inquiry inquiry =
        moment(scene, own, new Failure.AskedOutput(ByteString.of(line.bytes()).toString()));
    // The numbers in the line are followed if they are arguments of the call that printed it.
    Set<String> numbers =
        Set.copyOf(List.of(ByteString.of(line.bytes()).toString().split("[^-\\d]+", -1)));
    for (int slot :
        own.facts().is(InstructionKind.CALL)
            ? List.of(Register.RSI, Register.RDX, Register.RCX, Register.R8, Register.R9)
            : List.<Integer>of()) {
      long value = scene.register(own.thread(), slot, own.time());
      Place place =
          new Place.InRegister(
              own.thread().tid(),
              Register.at(slot),
              0,
              numbers.contains(Long.toString(value)) ? Long.BYTES : Integer.BYTES);
      boolean set =
          scene.origins.of(place, own.time(), 1).stream()
              .anyMatch(
                  step ->
                      step.kind() != OriginStep.Kind.CONSTANT
                          && scene.libraryCall(step.tick()) == null
                          && own.time() - step.time() < ARGUMENT_TICKS);
      if (set
          && (numbers.contains(Long.toString(value))
              || numbers.contains(Integer.toString((int) value)))) {
        var _ = new BadValue(inquiry).follow(Role.VALUE, place, own.time(), BadValue.Use.NUMBER);
      }
    }
    return inquiry;
  }

  private static Inquiry at(Scene scene, Tick tick) {
    return new Inquiry(
        scene,
        Objects.requireNonNull(scene.recording.processes().at(tick.thread().pid(), tick.time())),
        tick);
  }
}
