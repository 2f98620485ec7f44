package dev.copal.symbols.eval;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.DieNames;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Op;
import dev.copal.symbols.elf.SectionReader;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.values.CallingConvention;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.DynamicTypes;
import dev.copal.symbols.values.Machine;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.OutgoingCall;
import dev.copal.symbols.values.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the functions that the name in a call may mean. */
final class Overloads {
  /** Damaged classes can derive from themselves. */
  private static final int MOST_BASES = 32;

  private final Names names;
  private final Machine machine;
  private final EvaluationContext context;

  Overloads(Names names, Machine machine, EvaluationContext context) {
    this.names = names;
    this.machine = machine;
    this.context = context;
  }

  /**
   * Those of the nearest scope and the first loaded file that has any. What a library keeps to
   * itself comes last, since the loader has its own {@code strlen}.
   */
  List<Overload> named(String name, @Nullable String file) {
    for (String spelling : names.spellings(name)) {
      List<Overload> found =
          Stream.of(
                  context
                      .state()
                      .modules(false)
                      .map(module -> inModule(spelling, file, module, _ -> true)),
                  names
                      .modules(spelling)
                      .map(module -> inModule(spelling, file, module, Symbol::global)),
                  names
                      .modules(spelling)
                      .map(module -> inModule(spelling, file, module, _ -> true)))
              .flatMap(each -> each)
              .filter(some -> !some.isEmpty())
              .findFirst()
              .orElse(null);
      if (found != null) {
        return found;
      }
    }
    return List.of();
  }

  /** The methods of an object, or of what it points to. */
  List<Overload> methods(Value given, String name) {
    Value object = given;
    for (int layer = 0; object != null && layer < Access.MOST_LAYERS; layer++) {
      List<Overload> found = declaredIn(object, name, 0);
      found = found.isEmpty() ? declaredIn(DynamicTypes.of(object), name, 0) : found;
      if (!found.isEmpty()) {
        return found;
      }
      object = Access.unwrapped(object);
    }
    return List.of();
  }

  /** The function that a value is, or points to. */
  Overload at(Value callee) {
    Value code = callee.kind() == Value.Kind.POINTER ? callee.target() : callee;
    if (code.kind() != Value.Kind.CODE) {
      throw new BadExpression("a value of type " + callee.typeName() + " is not a function");
    }
    long address = Arithmetic.addressOf(code).word();
    EvaluationContext module = context.state().moduleAt(address);
    Die type = code.type().underlying();
    return new Overload(
        type != null || module == null
            ? described(type)
            : definitionAt(address - module.state().loadBias(), module),
        null,
        () -> address);
  }

  private List<Overload> inModule(
      String name, @Nullable String file, EvaluationContext module, Predicate<Symbol> wanted) {
    List<Overload> found =
        functions(name, module)
            .filter(wanted)
            .map(
                symbol ->
                    new Overload(
                        symbol.kind() == Symbol.Kind.IFUNC
                            ? null
                            : definitionAt(symbol.address(), module),
                        null,
                        () -> entryOf(symbol, module)))
            .filter(
                each ->
                    file == null
                        || (each.declaration() != null
                            && ("/" + each.declaration().unit().name()).endsWith("/" + file)))
            .toList();
    // In C, several files may each have a static function of one name.
    Die current = context.function();
    List<Overload> near =
        found.stream()
            .filter(
                each ->
                    current != null
                        && current.unit().isC()
                        && each.declaration() != null
                        && each.declaration().unit().equals(current.unit()))
            .toList();
    return near.isEmpty() ? found : near;
  }

  private List<Overload> declaredIn(Value object, String name, int depth) {
    if (object.kind() != Value.Kind.STRUCTURE || depth > MOST_BASES) {
      return List.of();
    }
    List<Overload> own =
        object.definition().children(Tag.SUBPROGRAM).stream()
            .filter(method -> name.equals(method.name()))
            .map(method -> method(method, object))
            .toList();
    return !own.isEmpty()
        ? own
        : Member.of(object).stream()
            .filter(Member::base)
            .flatMap(base -> declaredIn(base.value(), name, depth + 1).stream())
            .toList();
  }

  private Overload method(Die method, Value object) {
    boolean takesSelf =
        method.children(Tag.FORMAL_PARAMETER).stream()
            .anyMatch(parameter -> parameter.has(At.ARTIFICIAL));
    Attribute slot = method.own(At.VTABLE_ELEM_LOCATION);
    return new Overload(
        described(method),
        takesSelf ? object : null,
        () -> slot != null && slot.isBlock() ? virtual(object, slot.block()) : outOfLine(method));
  }

  private long virtual(Value object, SectionReader slot) {
    if (slot.u8() != Op.CONSTU) {
      throw slot.malformed("a virtual function has no slot");
    }
    return context
        .memory(object.location().unsigned(Long.BYTES) + slot.uleb() * Long.BYTES)
        .unsigned(Long.BYTES);
  }

  private long outOfLine(Die method) {
    String qualified = String.valueOf(DieNames.qualified(method, true));
    String raw = method.linkageName();
    String name = raw != null ? raw : qualified;
    for (EvaluationContext module : (Iterable<EvaluationContext>) names.modules(name)::iterator) {
      // A method of a local class has no linkage name, so its definition must tell.
      Optional<Symbol> symbol =
          functions(name, module)
              .filter(
                  each ->
                      raw != null
                          || Optional.ofNullable(definitionAt(each.address(), module))
                              .filter(found -> found.declaration().equals(method))
                              .isPresent())
              .findFirst();
      if (symbol.isPresent()) {
        return entryOf(symbol.get(), module);
      }
    }
    throw new BadExpression(
        "the program has no code for "
            + qualified
            + " that can be called: it was inlined, or is never used");
  }

  /** One for each address, and not the obsolete versions of a name. */
  private static Stream<Symbol> functions(String name, EvaluationContext module) {
    Set<Long> addresses = new HashSet<>();
    Set<String> exported = new HashSet<>();
    return module.symbols().named(name).stream()
        .filter(
            symbol ->
                (symbol.kind() == Symbol.Kind.FUNCTION || symbol.kind() == Symbol.Kind.IFUNC)
                    && !symbol.isColdPart())
        .filter(
            symbol ->
                !CallingConvention.isDepartedFrom(
                    symbol, module.declarations().functionAt(symbol.address())))
        .filter(
            symbol ->
                addresses.add(symbol.address())
                    && (!symbol.global() || exported.add(symbol.rawName())));
  }

  private long entryOf(Symbol symbol, EvaluationContext module) {
    long address = symbol.address() + module.state().loadBias();
    return symbol.kind() == Symbol.Kind.IFUNC
        ? OutgoingCall.make(address, List.of(), DataType.Builtin.LONG, machine, context).word()
        : address;
  }

  private static @Nullable Die definitionAt(long address, EvaluationContext module) {
    return described(module.declarations().functionAt(address));
  }

  /** Null unless the entry says what the function takes and returns. */
  private static @Nullable Die described(@Nullable Die function) {
    if (function == null || !function.unit().hasTypes()) {
      return null;
    } else if (function.unit().isGo() || function.unit().isRust() || function.unit().isFortran()) {
      throw new BadExpression("only functions of C and C++ can be called");
    }
    return function.unit().isC() || function.unit().isCxx() ? function : null;
  }
}
