package dev.copal.symbols.eval;

import dev.copal.base.NearNames;
import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Declarations;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.DieNames;
import dev.copal.symbols.dwarf.FixedPlace;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.types.Scalars;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.FunctionFrame;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import dev.copal.symbols.values.Variable;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says what a name means in a frame. It looks at the locals, the members of {@code this}, the
 * frame's own unit, its file, the program's other files, and last the runtime's.
 */
final class Names {
  private static final int MOST_SUGGESTIONS = 8;

  /** A declaration, and the loaded file that has it. */
  private record Found(Die die, EvaluationContext module) {}

  private final FunctionFrame frame;
  private final EvaluationContext context;
  private final @Nullable Unit unit;

  /** What may stand before a name that is written in this function, the longest first. */
  private final List<String> prefixes = new ArrayList<>();

  Names(FunctionFrame frame) {
    this.frame = frame;
    context = frame.context();
    Die function = frame.scope();
    unit = function == null ? null : function.unit();
    String scope =
        function == null ? "" : Objects.requireNonNullElse(DieNames.qualified(function, true), "");
    if (unit != null && unit.isGo()) {
      prefixes.add(scope.replaceFirst("^((?:.*/)?[^.]*\\.).*", "$1"));
    }
    for (int end = DieNames.lastPart(scope); end > 0; end = DieNames.lastPart(scope)) {
      prefixes.add(scope.substring(0, end));
      scope = scope.substring(0, end - 2);
    }
    prefixes.add("");
  }

  Value value(String name, @Nullable String file) {
    Value found = find(name, file);
    if (found == null) {
      List<String> locals = frame.variables().stream().map(Variable::name).toList();
      Stream<String> declared =
          unit == null
              ? Stream.empty()
              : context
                  .declarations()
                  .all(unit)
                  .filter(Declarations::isValue)
                  .map(die -> String.valueOf(DieNames.qualified(die, true)));
      Stream<String> linked =
          modules(name)
              .limit(1)
              .flatMap(module -> module.symbols().all().stream())
              .map(Symbol::name);
      throw new BadExpression(
          "no variable named '"
              + name
              + "'"
              + (file == null ? "" : " in " + file)
              + suggestion(
                  name, Stream.of(locals.stream(), declared, linked).flatMap(each -> each), locals),
          name);
    }
    return found;
  }

  @Nullable Value find(String written, @Nullable String file) {
    String name = unit != null && unit.isFortran() ? written.toLowerCase(Locale.ROOT) : written;
    Value found = file == null ? local(name) : null;
    found = found != null ? found : global(name, file);
    return found != null || file != null ? found : linked(name);
  }

  @Nullable Value local(String name) {
    Variable variable = frame.named(name);
    if (variable != null) {
      return variable.value();
    }
    // Go describes a variable that has moved to the heap by a pointer to it.
    Variable moved = isGo() ? frame.named("&" + name) : null;
    Variable self = unit != null && unit.isCxx() ? frame.named("this") : null;
    return moved != null
        ? moved.value().target()
        : self == null ? null : Member.named(self.value().target(), name);
  }

  /** What a name that is written here may stand for, in the nearest scope first. */
  List<String> spellings(String name) {
    return name.startsWith("::")
        ? List.of(name.substring(2))
        : prefixes.stream().map(prefix -> prefix + name).toList();
  }

  boolean isGo() {
    return unit != null && unit.isGo();
  }

  @Nullable DataType type(String name) {
    DataType builtin = BuiltinTypes.named(name);
    List<Found> found =
        builtin != null ? List.of() : search(name, die -> !Declarations.isValue(die), true);
    return found.isEmpty() ? builtin : DataType.of(found.getFirst().die);
  }

  /** The near names, or else those that there are. */
  static String suggestion(String name, Stream<String> candidates, List<String> present) {
    List<String> near = new NearNames(name).among(candidates);
    List<String> shown = near.isEmpty() ? present.stream().distinct().toList() : near;
    String list =
        shown.stream().limit(MOST_SUGGESTIONS).collect(Collectors.joining(", "))
            + (shown.size() > MOST_SUGGESTIONS ? ", ..." : "");
    return shown.isEmpty()
        ? ""
        : near.isEmpty() ? "; there are " + list : "; did you mean " + list + "?";
  }

  private @Nullable Value global(String name, @Nullable String file) {
    Predicate<Die> inFile =
        die ->
            Declarations.isValue(die)
                && (file == null || ("/" + die.unit().name()).endsWith("/" + file));
    List<Found> found = search(name, inFile.and(Names::isDefined), false);
    if (found.isEmpty()) {
      // A library without debug information may define what the program declares.
      return search(name, inFile, false).stream().findFirst().map(this::valueOf).orElse(null);
    }
    List<Found> external =
        found.stream().filter(each -> each.die.inherited(At.EXTERNAL) != null).toList();
    List<Found> rivals = external.isEmpty() ? found : external.subList(0, 1);
    if (rivals.stream().map(each -> identityOf(each.die)).distinct().count() > 1) {
      throw new BadExpression(
          "'"
              + name
              + "' is ambiguous: "
              + rivals.stream()
                  .limit(MOST_SUGGESTIONS)
                  .map(
                      each ->
                          "'" + each.die.unit().name() + "'::" + DieNames.qualified(each.die, true))
                  .collect(Collectors.joining(", ")));
    }
    return valueOf(rivals.getFirst());
  }

  private static boolean isDefined(Die die) {
    return !die.has(At.DECLARATION) || die.has(At.CONST_VALUE);
  }

  /** Equal for the copies of a constant that a header gives to many units. */
  private static Object identityOf(Die die) {
    FixedPlace place = FixedPlace.of(die);
    return place != null ? place : die.number(At.CONST_VALUE, Long.MIN_VALUE);
  }

  private Value valueOf(Found found) {
    Die die = found.die;
    if (die.tag() == Tag.ENUMERATOR) {
      return Value.computed(
          DataType.of(die.parent()), BigInteger.valueOf(die.number(At.CONST_VALUE, 0)), context);
    }
    // The loader binds a library's variable to the executable's copy, if that has one.
    String raw = die.inherited(At.EXTERNAL) == null ? null : die.linkageName();
    Location bound =
        raw == null
            ? null
            : (isDefined(die) ? context.state().modules(false).limit(1) : modules(raw))
                .flatMap(
                    module ->
                        module.symbols().named(raw).stream()
                            .filter(symbol -> symbol.global() && symbol.rawName().equals(raw))
                            .map(symbol -> placeOf(symbol, module)))
                .findFirst()
                .orElse(null);
    return Value.of(die.type(), bound != null ? bound : found.module.locate(die), found.module);
  }

  /** A function, or data without debug information. */
  private @Nullable Value linked(String name) {
    String plain = name.replaceFirst("^::", "");
    for (EvaluationContext module : (Iterable<EvaluationContext>) modules(plain)::iterator) {
      List<Symbol> named =
          module.symbols().named(plain).stream()
              .filter(symbol -> symbol.kind() != Symbol.Kind.IFUNC && !symbol.isColdPart())
              .toList();
      List<Symbol> exact = named.stream().filter(symbol -> symbol.rawName().equals(plain)).toList();
      if (exact.isEmpty() && named.size() > 1) {
        throw new BadExpression(
            "'"
                + name
                + "' is ambiguous: "
                + named.stream()
                    .limit(MOST_SUGGESTIONS)
                    .map(Symbol::rawName)
                    .collect(Collectors.joining(", ")));
      } else if (!named.isEmpty()) {
        Symbol symbol = (exact.isEmpty() ? named : exact).getFirst();
        boolean data = symbol.kind() == Symbol.Kind.OBJECT || symbol.kind() == Symbol.Kind.TLS;
        return new Value(
            data ? DataType.Declared.VOID : new DataType.Code(),
            placeOf(symbol, module),
            module,
            null);
      }
    }
    return null;
  }

  private static Location placeOf(Symbol symbol, EvaluationContext module) {
    OptionalLong address =
        symbol.kind() == Symbol.Kind.TLS
            ? module.state().tlsAddress(symbol.address())
            : OptionalLong.of(symbol.address() + module.state().loadBias());
    return address.isPresent()
        ? module.memory(address.getAsLong())
        : new Location.Missing(Unavailable.unavailable());
  }

  /**
   * The nearest declarations that a name can mean. Reading a whole file is slow, so the unit comes
   * first.
   */
  private List<Found> search(String name, Predicate<Die> wanted, boolean anyWillDo) {
    List<String> spellings = spellings(name);
    Unit own = unit;
    List<Found> found =
        own == null
            ? List.of()
            : among(
                spellings,
                wanted,
                context,
                spelling -> context.declarations().in(own, spelling).stream(),
                anyWillDo);
    for (Iterator<EvaluationContext> modules = modules(name).iterator();
        found.isEmpty() && modules.hasNext(); ) {
      EvaluationContext module = modules.next();
      found = among(spellings, wanted, module, module.declarations()::anywhere, anyWillDo);
    }
    return found;
  }

  private static List<Found> among(
      List<String> spellings,
      Predicate<Die> wanted,
      EvaluationContext module,
      Function<String, Stream<Die>> candidates,
      boolean anyWillDo) {
    for (String spelling : spellings) {
      String canonical = DieNames.canonical(spelling);
      List<Found> found =
          candidates
              .apply(spelling)
              .filter(
                  die ->
                      Malformed.orElse(() -> wanted.test(die) && isSpelled(die, canonical), false))
              .limit(anyWillDo ? 1 : Long.MAX_VALUE)
              .map(die -> new Found(die, module))
              .toList();
      if (!found.isEmpty()) {
        return found;
      }
    }
    return List.of();
  }

  /** A function's static variable needs the function's name before it, but its types do not. */
  private static boolean isSpelled(Die die, String canonical) {
    Die type = die.tag() == Tag.ENUMERATOR ? die.parent() : null;
    return Stream.of(
            DieNames.qualified(die, Declarations.isValue(die)),
            type == null ? null : Scalars.enumeratorName(type, die),
            die.unit().isC() && !Declarations.isValue(die) ? die.name() : null)
        .anyMatch(name -> name != null && DieNames.canonical(name).equals(canonical));
  }

  /**
   * The program's files, the frame's first; then those of the runtime that have a symbol of the
   * name.
   */
  Stream<EvaluationContext> modules(String name) {
    FrameState state = context.state();
    List<EvaluationContext> own =
        state
            .modules(false)
            .sorted(
                Comparator.comparing(
                    module -> !module.declarations().equals(context.declarations())))
            .toList();
    return Stream.concat(
        own.isEmpty() ? Stream.of(context) : own.stream(),
        state.modules(true).filter(module -> !module.symbols().named(name).isEmpty()));
  }
}
