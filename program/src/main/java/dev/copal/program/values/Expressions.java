package dev.copal.program.values;

import dev.copal.base.Cancellation;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.Access;
import dev.copal.program.calls.CallSpans;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Heap;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.ShortNames;
import dev.copal.program.names.Symbols;
import dev.copal.program.origin.Place;
import dev.copal.program.sources.Sources;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.eval.BadExpression;
import dev.copal.symbols.eval.Evaluator;
import dev.copal.symbols.eval.Mentions;
import dev.copal.symbols.eval.Part;
import dev.copal.symbols.print.Locals;
import dev.copal.symbols.print.ValuePrinter;
import dev.copal.symbols.types.Local;
import dev.copal.symbols.types.Type;
import dev.copal.symbols.values.DynamicTypes;
import dev.copal.symbols.values.FunctionFrame;
import dev.copal.symbols.values.Machine;
import dev.copal.symbols.values.Value;
import dev.copal.symbols.values.Variable;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Answers questions that are put as expressions of the source language. Thread-safe. */
public final class Expressions {
  /** A list of parts is whole in memory. */
  private static final int MOST_PARTS = 100_000;

  /** How far out to look for a frame that has a variable which is asked for in another. */
  private static final int MOST_FRAMES_SEARCHED = 50;

  /**
   * Where an expression is read: in a frame of a thread's stack, with 0 for the innermost, just
   * before a tick.
   */
  public record Context(GuestThread thread, long time, long depth) {}

  /**
   * A member or an element. One named {@code ...} says why the list ends early.
   *
   * @param opens whether it has members or elements itself, or points to something
   * @param bits which of its bytes' bits it has, if it is a bit field
   */
  public record Field(
      String name,
      @Nullable String type,
      String value,
      OptionalLong address,
      long size,
      @Nullable String expression,
      Type.Encoding encoding,
      boolean opens,
      Value.@Nullable BitField bits) {
    private static Field of(String name, Value value, @Nullable String expression) {
      Local local = Locals.describe(new Variable(name, value, false));
      return new Field(
          name,
          local.type().name(),
          local.value(),
          local.address(),
          local.size(),
          expression,
          local.type().encoding(),
          expression != null && new ValueNode(name, value, expression).opens(),
          value.bitField());
    }

    private static Field without(String name, String why) {
      return new Field(
          name, null, why, OptionalLong.empty(), 0, null, Type.Encoding.OTHER, false, null);
    }
  }

  /**
   * The ticks in which some bytes are one object: from the first, up to but without the other.
   *
   * @param owns whether an access in those ticks is to the object, and not to a variable of another
   *     block that shares its slot
   */
  public record Lifetime(long fromTime, long toTime, Predicate<Access> owns) {}

  private final Calls calls;
  private final Values values;
  private final Sources sources;
  private final ObjectLives lives;
  private final Recording recording;
  private final Symbols symbols;

  public Expressions(
      Recording recording,
      Symbols symbols,
      Calls calls,
      CallSpans spans,
      Heap heap,
      Values values,
      Sources sources) {
    this.sources = sources;
    this.recording = recording;
    this.symbols = symbols;
    this.calls = calls;
    this.values = values;
    lives = new ObjectLives(recording, symbols, calls, spans, heap, values);
  }

  /**
   * The value as gdb prints it, with the contents of containers.
   *
   * @throws IllegalArgumentException here and below, with a message for the user
   */
  public String text(String expression, Context context) {
    Value value = evaluate(expression, context);
    if (value.kind() == Value.Kind.VOID) {
      throw new IllegalArgumentException("'" + expression + "' has no known type; cast it to one");
    }
    return ValuePrinter.print(value.plain());
  }

  /** What {@code EXPRESSION=VALUE} would change, with both sides as they are in the trace. */
  public Change.Effect assignment(String text, Context context) {
    List<String> sides = Assignments.sidesOf(text);
    ThreadState state =
        context.depth() == 0
            ? recording.registers().of(context.thread().tid(), context.time())
            : null;
    try {
      return Assignments.of(
          sides.getFirst(),
          evaluate(sides.getFirst(), context).plain(),
          evaluate(sides.getLast(), context).plain(),
          state == null ? null : state.slots());
    } catch (Unavailable e) {
      throw new IllegalArgumentException("in '" + text + "', a value is " + e.text(), e);
    }
  }

  /** A BigInteger or a Double, or null if the value cannot be had. */
  public @Nullable Number number(String expression, Context context) {
    return Evaluator.number(evaluate(expression, context));
  }

  /** Whether a condition holds, or null if its value cannot be had. */
  public @Nullable Boolean holds(String condition, Context context) {
    return Evaluator.truth(evaluate(condition, context));
  }

  /**
   * The value, named by its expression. If that is in error, the value says so in angle brackets.
   */
  public Field describe(String expression, Context context) {
    try {
      return Field.of(expression, evaluate(expression, context).plain(), expression);
    } catch (IllegalArgumentException e) {
      return Field.without(expression, "<" + e.getMessage() + ">");
    } catch (Unavailable e) {
      return Field.without(expression, e.text());
    }
  }

  /** The address that a pointer or an integer holds, or else the one that the value is at. */
  public long addressIn(String expression, Context context) {
    Value value = evaluate(expression, context).plain();
    boolean holds = value.kind() == Value.Kind.POINTER || value.kind() == Value.Kind.INTEGER;
    Number held = holds ? Evaluator.number(value) : null;
    return held != null
        ? held.longValue()
        : value
            .address()
            .orElseThrow(() -> new IllegalArgumentException("'" + expression + "' has no address"));
  }

  /** That of the variable, the heap block or the mapping which some bytes are part of. */
  public Lifetime lifetime(long address, long size, GuestThread thread, long time) {
    var view = new ThreadView(recording, symbols, thread, time);
    ObjectLives.Life life = lives.of(view, address, size, true, true);
    List<VariableLife> copies = life.copies();
    return new Lifetime(
        copies.stream().mapToLong(VariableLife::fromTime).min().orElse(0),
        copies.stream().mapToLong(VariableLife::toTime).max().orElse(Recording.NEVER),
        life.holds());
  }

  /** The members or the elements of the value, or of what it points to. */
  public List<Field> fields(String expression, Context context) {
    return fields(expression, context, MOST_PARTS);
  }

  /** The first {@code most} of them. */
  public List<Field> fields(String expression, Context context, int most) {
    Value value = evaluate(expression, context);
    List<Field> fields = new ArrayList<>();
    try {
      if (value.location() instanceof Location.Missing(Unavailable reason)) {
        throw reason;
      }
      Part.of(value, expression)
          .limit(most + 1L)
          .forEachOrdered(
              part -> {
                Cancellation.check();
                if (fields.size() == most) {
                  throw Unavailable.because("more than " + most + " elements");
                }
                fields.add(Field.of(part.name(), part.value(), part.expression()));
              });
    } catch (Unavailable e) {
      fields.add(Field.without("...", e.text()));
    }
    return fields;
  }

  /**
   * The writes to the object that an expression gives, while it lived.
   *
   * @param oneProcess leaves out other processes' copies of a global variable
   * @param oneThread leaves out other threads' copies of a thread-local one
   */
  public List<MemberWrite> history(
      String expression, Context context, boolean oneProcess, boolean oneThread) {
    Value object = evaluate(expression, context).plain();
    if (object.address().isEmpty()) {
      String why =
          switch (object.location()) {
            case Location.Missing(Unavailable reason) -> "is " + reason.text();
            case Location.InRegister _ ->
                "is in a register; locals_at and register_origin say where that came from";
            default -> "is not an object in memory";
          };
      throw new IllegalArgumentException("'" + expression + "' " + why);
    } else if (object.size() == 0) {
      throw new IllegalArgumentException(
          "the size of '" + expression + "' is not known; cast it to a type");
    }
    var view = new ThreadView(recording, symbols, context.thread(), context.time());
    Value whole =
        object.kind() == Value.Kind.ARRAY
            ? ObjectLives.elementsOf(object)
            : DynamicTypes.of(object);
    ObjectLives.Life life =
        lives.of(view, whole.address().orElseThrow(), whole.size(), oneProcess, oneThread);
    return History.of(recording, life.copies()).stream()
        .filter(entry -> life.holds().test(entry.write()))
        .flatMap(entry -> MemberWrite.of(view, whole, entry).stream())
        .toList();
  }

  /**
   * What the innermost line of the program's own mentions, as a thread runs it. Null without debug
   * information.
   */
  public @Nullable Mentions mentions(GuestThread thread, long time) {
    List<StackFrame> stack = calls.stackAt(thread.tid(), time);
    StackFrame own =
        stack.isEmpty()
            ? null
            : stack.get(OwnCode.depthIn(stack.stream().map(StackFrame::place).toList()));
    FunctionFrame frame =
        own == null || own.place().file() == null ? null : values.frame(own, thread, time);
    return own == null || frame == null ? null : new Mentions(frame, sources.lineAt(own.place()));
  }

  /** The root of a tree of its parts. */
  public ValueNode node(String expression, Context context) {
    return new ValueNode(expression, evaluate(expression, context), expression);
  }

  /**
   * Likewise for an expression that may call functions. None of its parts has an expression if it
   * does.
   */
  public ValueNode node(
      String expression, Context context, Machine machine, ChangedMemory changed) {
    Value value = evaluate(expression, context, machine, changed);
    return new ValueNode(expression, value, changed.differs() ? null : expression);
  }

  private Value evaluate(String expression, Context context) {
    return evaluate(expression, context, null, null);
  }

  private Value evaluate(
      String expression,
      Context context,
      @Nullable Machine machine,
      @Nullable ChangedMemory changed) {
    List<StackFrame> stack = calls.stackAt(context.thread().tid(), context.time());
    if (context.depth() < 0 || context.depth() >= stack.size()) {
      throw new IllegalArgumentException(
          stack.isEmpty()
              ? "thread %d does not live at time %d"
                  .formatted(context.thread().tid(), context.time())
              : "the stack at time %d has depths 0 to %d"
                  .formatted(context.time(), stack.size() - 1));
    }
    StackFrame chosen = stack.get((int) context.depth());
    FunctionFrame frame = values.frame(chosen, context.thread(), context.time(), changed);
    if (frame == null) {
      throw new IllegalArgumentException("there is no code at depth " + context.depth());
    }
    try {
      return Evaluator.evaluate(expression, frame, machine);
    } catch (BadExpression e) {
      String name = e.unknownName();
      throw name == null
          ? e
          : new IllegalArgumentException(
              "in %s at time %d: %s"
                  .formatted(
                      nameOf(chosen),
                      context.time(),
                      elsewhere(name, stack, context).orElse(String.valueOf(e.getMessage()))),
              e);
    }
  }

  private Optional<String> elsewhere(String name, List<StackFrame> stack, Context context) {
    return IntStream.range(0, Math.min(stack.size(), MOST_FRAMES_SEARCHED))
        .filter(
            depth ->
                depth != context.depth()
                    && Optional.ofNullable(
                            values.frame(stack.get(depth), context.thread(), context.time()))
                        .map(frame -> frame.named(name))
                        .isPresent())
        .mapToObj(
            depth ->
                "no variable named '%s'; %s has one, at depth := %d"
                    .formatted(name, nameOf(stack.get(depth)), depth))
        .findFirst();
  }

  private static String nameOf(StackFrame frame) {
    return ShortNames.of(
        Objects.requireNonNullElse(frame.place().function(), "code without a name"));
  }

  /** Where the first 8 bytes of a value are, and a time at which they are there. */
  public record Whereabouts(Place place, long time) {}

  public Whereabouts whereabouts(String expression, Context context) {
    Value value = evaluate(expression, context).plain();
    int size = Math.clamp(value.size(), 1, Long.BYTES);
    if (value.location() instanceof Location.Memory memory) {
      return new Whereabouts(
          new Place.InMemory(context.thread().space(), memory.address(), size), context.time());
    }
    StackFrame frame =
        calls.stackAt(context.thread().tid(), context.time()).get((int) context.depth());
    Variables.Held held =
        value.location() instanceof Location.InRegister
            ? values.held(frame, Locals.describe(new Variable(expression, value, false)))
            : null;
    Register register =
        held == null ? null : Register.named(held.register().replaceFirst("^xmm", "zmm"));
    if (held == null || register == null) {
      throw new IllegalArgumentException(
          "'"
              + expression
              + "' is stored nowhere at time "
              + context.time()
              + "; ask for a variable, a member or an element that is");
    }
    return new Whereabouts(
        new Place.InRegister(context.thread().tid(), register, 0, size), held.time());
  }
}
