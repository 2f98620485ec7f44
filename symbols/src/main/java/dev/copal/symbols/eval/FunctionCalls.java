package dev.copal.symbols.eval;

import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.DataType.Builtin;
import dev.copal.symbols.values.Machine;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.OutgoingCall;
import dev.copal.symbols.values.Value;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses among overloads, converts the arguments as C and C++ would, and makes the call. */
final class FunctionCalls {
  private static final int X87_BYTES = 16;
  private static final int X87_BIAS = 16383;
  private static final int X87_SPECIAL = 0x7fff;
  private static final int X87_SIGN = 0x8000;

  /** How well an argument fits a parameter, the best first. */
  private enum Fit {
    EXACT,
    SAME_KIND,
    CONVERTED,
    NONE
  }

  private final Machine machine;
  private final EvaluationContext context;

  /** A cast, which also gets from a class to its base. */
  private final BiFunction<DataType, Value, Value> cast;

  FunctionCalls(
      Machine machine, EvaluationContext context, BiFunction<DataType, Value, Value> cast) {
    this.machine = machine;
    this.context = context;
    this.cast = cast;
  }

  /** {@code castTo} is the type that the result is cast to, which stands in for an unknown one. */
  Value call(String name, List<Overload> overloads, List<Value> given, @Nullable DataType castTo) {
    Overload chosen = choose(name, overloads, given);
    DataType result =
        chosen.declaration() != null ? DataType.of(chosen.declaration().type()) : castTo;
    if (result == null) {
      throw new BadExpression(
          "what %1$s returns is not known; cast the call, as in (int)%1$s(...)".formatted(name));
    }
    long address = chosen.address().getAsLong();
    List<Value> arguments = new ArrayList<>();
    if (chosen.self() != null) {
      arguments.add(pointerTo(chosen.self()));
    }
    List<DataType> parameters = chosen.parameters();
    for (int i = 0; i < given.size(); i++) {
      arguments.add(
          i < parameters.size()
              ? converted(given.get(i), parameters.get(i))
              : promoted(given.get(i)));
    }
    return OutgoingCall.make(address, arguments, result, machine, context);
  }

  private Overload choose(String name, List<Overload> overloads, List<Value> given) {
    NavigableMap<Integer, List<Overload>> byCost = new TreeMap<>();
    for (Overload overload : overloads) {
      List<DataType> parameters = overload.parameters();
      List<Fit> fits =
          overload.takes(given.size())
              ? IntStream.range(0, parameters.size())
                  .mapToObj(i -> fit(given.get(i), parameters.get(i)))
                  .toList()
              : List.of(Fit.NONE);
      if (!fits.contains(Fit.NONE)) {
        byCost
            .computeIfAbsent(
                fits.stream()
                    .mapToInt(fit -> fit == Fit.EXACT ? 0 : fit == Fit.SAME_KIND ? 1 : 2)
                    .sum(),
                _ -> new ArrayList<>())
            .add(overload);
      }
    }
    if (byCost.isEmpty()) {
      throw new BadExpression(
          "%s takes %s, not %s"
              .formatted(name, signatures(overloads), listed(given.stream().map(Value::type))));
    }
    List<Overload> best = byCost.firstEntry().getValue();
    // Two methods with the same parameters differ only in being const.
    if (best.size() > 1
        && (best.getFirst().self() == null
            || best.stream().map(Overload::parameters).distinct().count() > 1)) {
      throw new BadExpression(
          "the call of %s is ambiguous: it takes %s".formatted(name, signatures(best)));
    }
    return best.getFirst();
  }

  private Fit fit(Value argument, DataType parameter) {
    Value wanted = shapeOf(parameter);
    if (wanted.kind() == Value.Kind.REFERENCE) {
      wanted = shapeOf(wanted.targetType());
    }
    Value.Kind kind = argument.kind();
    if (isSameType(argument.type(), wanted.type())) {
      return Fit.EXACT;
    }
    return switch (wanted.kind()) {
      case STRUCTURE ->
          Member.asBase(argument, wanted.definition()) != null ? Fit.SAME_KIND : Fit.NONE;
      case INTEGER, REAL ->
          kind == wanted.kind()
              ? Fit.SAME_KIND
              : kind == Value.Kind.INTEGER || kind == Value.Kind.REAL ? Fit.CONVERTED : Fit.NONE;
      case POINTER ->
          switch (kind) {
            case POINTER ->
                isSameType(argument.targetType(), wanted.targetType()) ? Fit.EXACT : Fit.SAME_KIND;
            case ARRAY ->
                isSameType(ArrayShape.of(argument).first().type(), wanted.targetType())
                    ? Fit.EXACT
                    : Fit.SAME_KIND;
            case CODE -> Fit.SAME_KIND;
            case INTEGER -> Fit.CONVERTED;
            default -> Fit.NONE;
          };
      default -> Fit.NONE;
    };
  }

  private Value converted(Value argument, DataType parameter) {
    Value wanted = shapeOf(parameter);
    if (wanted.kind() == Value.Kind.REFERENCE) {
      return pointerTo(converted(argument, wanted.targetType()));
    } else if (isSameType(argument.type(), parameter) && argument.bitField() == null) {
      return argument;
    } else if (wanted.kind() == Value.Kind.REAL && wanted.size() == X87_BYTES) {
      return Value.computed(parameter, extended(argument.real()), context);
    } else if (parameter.entryName().equals("bool") || parameter.entryName().equals("_Bool")) {
      return cast.apply(Builtin.BOOL, argument);
    }
    return cast.apply(parameter, decayed(argument));
  }

  /** For a parameter that is not declared. */
  private Value promoted(Value argument) {
    return argument.kind() == Value.Kind.REAL && argument.size() == Float.BYTES
        ? cast.apply(Builtin.DOUBLE, argument)
        : decayed(argument);
  }

  private Value decayed(Value value) {
    return switch (value.kind()) {
      case ARRAY, CODE -> pointerTo(value);
      case VOID -> Arithmetic.scalar(value);
      default -> value;
    };
  }

  private Value pointerTo(Value value) {
    return Value.computed(
        new DataType.PointerTo(value.type()),
        BigInteger.valueOf(OutgoingCall.addressOf(value, machine)),
        context);
  }

  private Value shapeOf(DataType type) {
    return new Value(type, context.memory(0), context, null);
  }

  private boolean isSameType(DataType one, DataType other) {
    return plainName(one).equals(plainName(other));
  }

  /** Through typedefs and qualifiers. */
  private String plainName(DataType type) {
    return (type instanceof DataType.Declared ? DataType.of(type.underlying()) : type)
        .nameIn(context);
  }

  private String signatures(List<Overload> overloads) {
    return overloads.stream()
        .map(each -> listed(each.parameters().stream()))
        .distinct()
        .collect(Collectors.joining(" or "));
  }

  private String listed(Stream<DataType> types) {
    return types.map(type -> type.nameIn(context)).collect(Collectors.joining(", ", "(", ")"));
  }

  /** The bits of a {@code long double}, whose significand spells out its leading one. */
  private static BigInteger extended(double number) {
    int sign = Double.doubleToRawLongBits(number) < 0 ? X87_SIGN : 0;
    int exponent = 0;
    long significand = 0;
    if (!Double.isFinite(number)) {
      exponent = X87_SPECIAL;
      significand = Double.isNaN(number) ? Long.MIN_VALUE >> 1 : Long.MIN_VALUE;
    } else if (number != 0) {
      int power = Math.getExponent(number) - (Double.PRECISION - 1);
      long whole = (long) Math.scalb(Math.abs(number), -power);
      int shift = Long.numberOfLeadingZeros(whole);
      significand = whole << shift;
      exponent = X87_BIAS + power + Long.SIZE - 1 - shift;
    }
    return BigInteger.valueOf(sign | exponent)
        .shiftLeft(Long.SIZE)
        .or(new BigInteger(Long.toUnsignedString(significand)));
  }
}
