package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Op;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.types.Types;
import dev.copal.symbols.values.DataType.Builtin;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the System V convention passes each parameter of a C or C++ function. */
public final class CallingConvention {
  /** rdi, rsi, rdx, rcx, r8 and r9, by their DWARF numbers. */
  static final List<Integer> INTEGER_REGISTERS = List.of(5, 4, 1, 2, 8, 9);

  static final int XMM0 = 17;
  static final int VECTOR_REGISTERS = 8;
  private static final int CC_NORMAL = 1;

  /** gcc's names for a copy of a function whose parameters it may have changed. */
  private static final Pattern ALTERED_COPY = Pattern.compile("\\.(isra|part|constprop)\\.");

  private final EvaluationContext frame;
  private final long cfa;
  private int integers;
  private int vectors;
  private long stackBytes;

  private CallingConvention(EvaluationContext frame, long cfa) {
    this.frame = frame;
    this.cfa = cfa;
  }

  /** By their declarations. It stops at the first parameter whose place is not certain. */
  static Map<Die, Supplier<Location>> placesOf(Die function, EvaluationContext frame, long cfa) {
    Map<Die, Supplier<Location>> places = new HashMap<>();
    List<Die> parameters = declaredParameters(function);
    PassingClass result =
        function.type() == null || Types.underlying(function.type()) == null
            ? PassingClass.Plain.X87
            : Classifier.classify(function.type(), frame);
    if (!isFollowedBy(function, frame) || result == PassingClass.Plain.UNKNOWN) {
      return places;
    }
    var convention = new CallingConvention(frame, cfa);
    // The first register then says where the result is to go.
    convention.integers =
        result == PassingClass.Plain.ON_STACK || result == PassingClass.Plain.BY_REFERENCE ? 1 : 0;
    for (Die parameter : parameters) {
      Supplier<Location> place = convention.next(parameter.type());
      if (place == null) {
        break;
      }
      places.put(parameter.declaration(), place);
    }
    return places;
  }

  /** Whether the compiler is known to have passed a function's parameters in some other way. */
  public static boolean isDepartedFrom(Symbol symbol, @Nullable Die function) {
    return ALTERED_COPY.matcher(symbol.rawName()).find()
        || (function != null && function.number(At.CALLING_CONVENTION, CC_NORMAL) != CC_NORMAL);
  }

  /**
   * Nothing outside its file calls a static function, so clang may pass its parameters as it likes.
   */
  private static boolean isFollowedBy(Die function, EvaluationContext frame) {
    Unit unit = function.unit();
    Symbol symbol = frame.symbols().functionAt(frame.address());
    boolean prototyped = unit.isCxx() || (unit.isC() && function.inherited(At.PROTOTYPED) != null);
    return prototyped
        && symbol != null
        && !isDepartedFrom(symbol, function)
        && (symbol.global()
            || unit.isByGcc()
            || parametersIn(function)
                .map(each -> Optional.ofNullable(each.own(At.LOCATION)))
                .allMatch(
                    found ->
                        found
                            .filter(
                                place ->
                                    place.isBlock()
                                        && place.block().hasMore()
                                        && place.block().u8() == Op.FBREG)
                            .isPresent()));
  }

  /**
   * An instance may leave out unused ones, but only it knows which hidden ones a constructor takes.
   */
  public static List<Die> declaredParameters(Die function) {
    Die origin = function.has(At.ABSTRACT_ORIGIN) ? function.origin() : null;
    boolean hidden =
        origin != null
            && Stream.of(function, origin)
                .anyMatch(
                    each ->
                        parametersIn(each)
                            .skip(1)
                            .anyMatch(parameter -> parameter.inherited(At.ARTIFICIAL) != null));
    return parametersIn(origin == null || hidden ? function : origin).toList();
  }

  private static Stream<Die> parametersIn(Die scope) {
    return scope.children().stream()
        .flatMap(
            child ->
                child.tag() == Tag.GNU_FORMAL_PARAMETER_PACK
                    ? child.children().stream()
                    : Stream.of(child))
        .filter(child -> child.tag() == Tag.FORMAL_PARAMETER);
  }

  private @Nullable Supplier<Location> next(@Nullable Die type) {
    PassingClass passing = Classifier.classify(type, frame);
    if (passing == PassingClass.Plain.UNKNOWN) {
      return null;
    } else if (passing == PassingClass.Plain.BY_REFERENCE) {
      Supplier<Location> pointer =
          integers < INTEGER_REGISTERS.size() ? inRegisters(List.of(true)) : onStack(Builtin.LONG);
      return () -> frame.memory(pointer.get().unsigned(Long.BYTES));
    } else if (passing instanceof PassingClass.InRegisters(List<Boolean> words)
        && integers + Collections.frequency(words, true) <= INTEGER_REGISTERS.size()
        && vectors + Collections.frequency(words, false) <= VECTOR_REGISTERS) {
      return inRegisters(words);
    }
    return onStack(DataType.of(type));
  }

  private Supplier<Location> inRegisters(List<Boolean> words) {
    List<Integer> numbers = new ArrayList<>();
    for (boolean integer : words) {
      numbers.add(integer ? INTEGER_REGISTERS.get(integers++) : XMM0 + vectors++);
    }
    return () ->
        numbers.size() == 1
            ? frame.register(numbers.getFirst(), true)
            : new Location.Pieces(
                numbers.stream()
                    .map(number -> new Location.Piece(frame.register(number, true), Long.SIZE))
                    .toList());
  }

  private Supplier<Location> onStack(DataType type) {
    long offset = Layouts.aligned(stackBytes, type, frame);
    stackBytes = offset + Math.ceilDiv(type.sizeIn(frame), Long.BYTES) * Long.BYTES;
    return () -> frame.memory(cfa + offset);
  }
}
