package dev.copal.symbols.eval;

import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.DataType.Builtin;
import dev.copal.symbols.values.DynamicTypes;
import dev.copal.symbols.values.FunctionFrame;
import dev.copal.symbols.values.Machine;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Evaluates an expression in a frame. */
public final class Evaluator {
  private static final Set<String> SIZES = Set.of("size", "len", "length");
  private static final Map<String, Syntax> KEYWORDS =
      Map.of(
          "true", new Syntax.Literal(Builtin.BOOL, BigInteger.ONE),
          "false", new Syntax.Literal(Builtin.BOOL, BigInteger.ZERO),
          "NULL",
              new Syntax.Literal(new DataType.PointerTo(DataType.Declared.VOID), BigInteger.ZERO),
          "nullptr",
              new Syntax.Literal(new DataType.PointerTo(DataType.Declared.VOID), BigInteger.ZERO));

  private final EvaluationContext context;
  private final Names names;
  private final @Nullable Machine machine;

  private Evaluator(FunctionFrame frame, @Nullable Machine machine) {
    this.machine = machine;
    context = frame.context();
    names = new Names(frame);
  }

  /**
   * A value that cannot be had is returned too, and says why when it is read.
   *
   * @throws BadExpression if the expression has no meaning there
   */
  public static Value evaluate(String expression, FunctionFrame frame) {
    return evaluate(expression, frame, null);
  }

  /** Likewise, and with a machine it may call functions. */
  public static Value evaluate(String expression, FunctionFrame frame, @Nullable Machine machine) {
    try {
      var evaluator = new Evaluator(frame, machine);
      return evaluator.value(Parser.parse(expression, evaluator::namesType));
    } catch (Unavailable e) {
      return new Value(Builtin.LONG, new Location.Missing(e), frame.context(), null);
    } catch (Malformed e) {
      throw new BadExpression("the debug information is damaged: " + e.getMessage());
    }
  }

  /**
   * The number that a value is, or for an array its address. Null if it cannot be had.
   *
   * @return a BigInteger or a Double
   */
  public static @Nullable Number number(Value value) {
    try {
      Value scalar = Arithmetic.scalar(value);
      if (scalar.kind() == Value.Kind.REAL) {
        return scalar.real();
      }
      return scalar.integer();
    } catch (Unavailable e) {
      return null;
    }
  }

  /** Whether a value counts as true in a condition. Null if it cannot be had. */
  public static @Nullable Boolean truth(Value value) {
    try {
      return Arithmetic.isTrue(value);
    } catch (Unavailable e) {
      return null;
    }
  }

  private boolean namesType(String name) {
    return names.local(name) == null && names.type(name) != null;
  }

  private Value value(Syntax syntax) {
    return switch (syntax) {
      case Syntax.Name name ->
          KEYWORDS.containsKey(name.name())
              ? value(KEYWORDS.get(name.name()))
              : names.value(name.name(), name.file());
      case Syntax.Register(String name) -> RegisterNames.value(name, context);
      case Syntax.Literal(DataType type, BigInteger bits) -> Value.computed(type, bits, context);
      case Syntax.Text(String text) -> Texts.literal(text, context);
      case Syntax.Field field -> field(field);
      case Syntax.Index(Syntax container, Syntax index) ->
          Access.element(value(container), value(index));
      case Syntax.Call call -> call(call, null);
      case Syntax.Unary(String operator, Syntax operand) -> unary(operator, value(operand));
      case Syntax.Binary binary -> binary(binary);
      case Syntax.Conditional(Syntax condition, Syntax ifTrue, Syntax ifFalse) ->
          value(Arithmetic.isTrue(value(condition)) ? ifTrue : ifFalse);
      case Syntax.Cast(Syntax.TypeName type, Syntax.Call call) -> {
        Value result = call(call, type(type)).plain();
        yield type(type).equals(DataType.Declared.VOID)
            ? result.other(DataType.Declared.VOID, result.location())
            : cast(type(type), result);
      }
      case Syntax.Cast(Syntax.TypeName type, Syntax operand) ->
          cast(type(type), value(operand).plain());
      case Syntax.SizeOfType(Syntax.TypeName type) -> size(type(type).sizeIn(context));
    };
  }

  private Value field(Syntax.Field field) {
    // The name of a global variable of Go has its package and a dot.
    Value global =
        names.isGo()
                && field.object() instanceof Syntax.Name scope
                && names.local(scope.name()) == null
            ? names.find(scope.name() + "." + field.name(), null)
            : null;
    return global != null ? global : Access.member(value(field.object()), field.name());
  }

  private Value call(Syntax.Call call, @Nullable DataType castTo) {
    if (call.callee() instanceof Syntax.Field field
        && SIZES.contains(field.name())
        && call.arguments().isEmpty()) {
      Value object = value(field.object()).plain();
      Value counted =
          object.kind() == Value.Kind.POINTER && object.isIn(Unit::isCxx)
              ? object.target()
              : object;
      boolean ownMethod =
          counted.kind() == Value.Kind.STRUCTURE
              && counted.isIn(Unit::isCxx)
              && !Access.isCounted(counted);
      return machine != null && ownMethod
          ? invoke(machine, call, object, castTo)
          : size(Access.count(counted));
    } else if (call.callee() instanceof Syntax.Name(String name, _)
        && name.equals("len")
        && call.arguments().size() == 1
        && (machine == null
            || new Overloads(names, machine, context).named(name, null).isEmpty())) {
      return size(Access.count(value(call.arguments().getFirst())));
    }
    Die function = context.function();
    Value array =
        function != null && function.unit().isFortran() ? value(call.callee()).plain() : null;
    if (array != null && array.kind() == Value.Kind.ARRAY) {
      for (Syntax subscript : call.arguments().reversed()) {
        array = Access.element(array, value(subscript));
      }
      return array;
    } else if (machine == null) {
      throw new BadExpression(
          "an expression cannot call a function, other than a container's size(), except in a"
              + " debugger's console");
    }
    return invoke(
        machine,
        call,
        call.callee() instanceof Syntax.Field field ? value(field.object()) : null,
        castTo);
  }

  /** {@code object} is what stands before the dot, if the callee has one. */
  private Value invoke(
      Machine runner, Syntax.Call call, @Nullable Value object, @Nullable DataType castTo) {
    var overloads = new Overloads(names, runner, context);
    String name = "the function";
    List<Overload> found = List.of();
    if (object != null && call.callee() instanceof Syntax.Field field) {
      name = field.name();
      found = overloads.methods(object, name);
      found = found.isEmpty() ? List.of(overloads.at(Access.member(object, name).plain())) : found;
    } else if (call.callee() instanceof Syntax.Name callee && names.local(callee.name()) == null) {
      name = callee.name();
      Value self = names.local("this");
      found = self == null ? found : overloads.methods(self, name);
      found = found.isEmpty() ? overloads.named(name, callee.file()) : found;
      if (found.isEmpty()
          && Optional.ofNullable(names.find(name, callee.file()))
              .filter(other -> other.kind() != Value.Kind.CODE)
              .isEmpty()) {
        throw new BadExpression(
            "the program has no function named '"
                + name
                + "' that can be called: it may have been inlined");
      }
    }
    found = found.isEmpty() ? List.of(overloads.at(value(call.callee()).plain())) : found;
    List<Value> arguments =
        call.arguments().stream().map(argument -> value(argument).plain()).toList();
    return new FunctionCalls(runner, context, this::cast).call(name, found, arguments, castTo);
  }

  private Value unary(String operator, Value operand) {
    return switch (operator) {
      case "*" -> Access.dereference(operand);
      case "&" -> Arithmetic.addressOf(operand.plain());
      case "!" -> Arithmetic.truth(!Arithmetic.isTrue(operand), operand);
      case "sizeof" -> size(operand.plain().size());
      default -> Arithmetic.unary(operator, Arithmetic.scalar(operand));
    };
  }

  private Value binary(Syntax.Binary binary) {
    String operator = binary.operator();
    Value left = value(binary.left());
    return switch (operator) {
      case "&&" ->
          Arithmetic.truth(
              Arithmetic.isTrue(left) && Arithmetic.isTrue(value(binary.right())), left);
      case "||" ->
          Arithmetic.truth(
              Arithmetic.isTrue(left) || Arithmetic.isTrue(value(binary.right())), left);
      case "@" -> repeated(left.plain(), Access.position(value(binary.right())));
      default ->
          Arithmetic.isComparison(operator)
              ? Access.compare(operator, left, value(binary.right()))
              : Arithmetic.binary(
                  operator, Arithmetic.scalar(left), Arithmetic.scalar(value(binary.right())));
    };
  }

  /** gdb's {@code *p@10}. */
  private static Value repeated(Value first, long count) {
    if (count <= 0 || count > Integer.MAX_VALUE) {
      throw Unavailable.because("a count of " + count);
    }
    return first.inMemory(
        new DataType.ArrayOf(first.type(), count), Arithmetic.addressOf(first).word());
  }

  private Value cast(DataType type, Value value) {
    Value reread = value.other(type, value.location());
    Value.Kind kind = reread.kind();
    if (value.kind() == Value.Kind.VOID) {
      return reread;
    }
    Value base = kind == Value.Kind.STRUCTURE ? Member.asBase(value, reread.definition()) : null;
    if (base != null) {
      return base;
    } else if (kind != Value.Kind.INTEGER
        && kind != Value.Kind.REAL
        && kind != Value.Kind.POINTER) {
      throw new BadExpression(
          "cannot cast "
              + value.typeName()
              + " to "
              + reread.typeName()
              + "; cast a pointer instead");
    }
    Value scalar = Arithmetic.scalar(value);
    Value result = Arithmetic.cast(type, scalar);
    boolean classes =
        Stream.of(scalar, result)
            .allMatch(
                each ->
                    each.kind() == Value.Kind.POINTER
                        && each.target().kind() == Value.Kind.STRUCTURE
                        && each.target().isIn(Unit::isCxx));
    return classes && scalar.word() != 0
        ? Arithmetic.integer(
            type, BigInteger.valueOf(adjusted(scalar.target(), result.target())), value)
        : result;
  }

  /** With several base classes, an object and its base need not have one address. */
  private static long adjusted(Value from, Value to) {
    long address = from.address().orElseThrow(Unavailable::optimizedOut);
    Value up = Member.asBase(DynamicTypes.of(from), to.definition());
    Value down = up != null ? null : Member.asBase(to, from.definition());
    return up != null
        ? up.address().orElse(address)
        : down != null ? 2 * address - down.address().orElse(address) : address;
  }

  private DataType type(Syntax.TypeName written) {
    DataType type = names.type(written.name());
    if (type == null) {
      throw new BadExpression("no type named '" + written.name() + "'");
    }
    for (int i = 0; i < written.pointers(); i++) {
      type = new DataType.PointerTo(type);
    }
    return type;
  }

  private Value size(long size) {
    return Value.computed(Builtin.UNSIGNED_LONG, BigInteger.valueOf(size), context);
  }
}
