package dev.copal.symbols.dwarf;

import dev.copal.base.Cancellation;
import dev.copal.base.Lazy;
import dev.copal.symbols.elf.Malformed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The types, enumerators and static variables of a file, by name. A unit is read when it is first
 * asked about, so ask about one unit before asking about all. Thread-safe.
 */
public final class Declarations {
  private static final List<Integer> INDEXED =
      List.of(
          Tag.STRUCTURE_TYPE,
          Tag.CLASS_TYPE,
          Tag.UNION_TYPE,
          Tag.ENUMERATION_TYPE,
          Tag.TYPEDEF,
          Tag.BASE_TYPE,
          Tag.ENUMERATOR,
          Tag.VARIABLE,
          Tag.CONSTANT);

  private final Dwarf dwarf;
  private final Map<Unit, Map<String, List<Die>>> byUnit = new ConcurrentHashMap<>();
  private final Map<Die, Optional<Die>> definitions = new ConcurrentHashMap<>();
  private final Lazy<Map<Long, Die>> goTypes = new Lazy<>(this::indexGoTypes);

  public Declarations(Dwarf dwarf) {
    this.dwarf = dwarf;
  }

  /** Whether an entry that was found here is a variable or a constant, and not a type. */
  public static boolean isValue(Die die) {
    return die.tag() == Tag.VARIABLE || die.tag() == Tag.CONSTANT || die.tag() == Tag.ENUMERATOR;
  }

  /** Those whose names end as this one does, whatever their scopes and template arguments. */
  public List<Die> in(Unit unit, String name) {
    return of(unit).getOrDefault(key(name), List.of());
  }

  /** Likewise, of every unit. The stream reads them as it goes. */
  public Stream<Die> anywhere(String name) {
    String key = key(name);
    return dwarf.units().stream().flatMap(unit -> of(unit).getOrDefault(key, List.of()).stream());
  }

  /** The function that holds the code at an ELF address. */
  public @Nullable Die functionAt(long address) {
    List<FunctionScope> scopes = dwarf.scopesAt(address);
    return scopes.isEmpty() ? null : scopes.getLast().die();
  }

  public Stream<Die> all(Unit unit) {
    return of(unit).values().stream().flatMap(List::stream);
  }

  /**
   * The full description of a structure that a unit only declares. Null if there is none, or there
   * are rivals.
   */
  public @Nullable Die definitionOf(Die declaration) {
    return definitions.computeIfAbsent(declaration, this::findDefinition).orElse(null);
  }

  /**
   * The Go type whose descriptor is at an address, or for newer linkers at an offset among the
   * descriptors.
   */
  public @Nullable Die goTypeAt(long place) {
    return goTypes.get().get(place);
  }

  private Optional<Die> findDefinition(Die declaration) {
    String name = DieNames.qualified(declaration, false);
    if (name == null) {
      return Optional.empty();
    }
    String wanted = DieNames.canonical(name);
    Stream<Die> found =
        anywhere(name)
            .filter(
                die ->
                    die.has(At.BYTE_SIZE) && die.tag() != Tag.BASE_TYPE && !die.has(At.DECLARATION))
            .filter(
                die ->
                    wanted.equals(
                        DieNames.canonical(String.valueOf(DieNames.qualified(die, false)))));
    if (!declaration.unit().isC()) {
      return found.findFirst();
    }
    // In C, two files may each have their own structure of one name.
    List<Die> all = found.toList();
    return all.stream().map(Declarations::layoutOf).distinct().count() == 1
        ? Optional.of(all.getFirst())
        : Optional.empty();
  }

  private static String layoutOf(Die type) {
    return type.number(At.BYTE_SIZE, 0)
        + " "
        + type.children(Tag.MEMBER).stream().map(Die::name).toList();
  }

  private static String key(String name) {
    return DieNames.withoutArguments(name.substring(DieNames.lastPart(name)));
  }

  private Map<String, List<Die>> of(Unit unit) {
    return byUnit.computeIfAbsent(unit, Declarations::index);
  }

  private static Map<String, List<Die>> index(Unit unit) {
    Cancellation.check();
    Map<String, List<Die>> byName = new HashMap<>();
    for (int tag : INDEXED) {
      for (Die die : unit.all(tag)) {
        Malformed.salvage(
            () -> {
              String name = tag == Tag.VARIABLE && isAutomatic(die) ? null : die.name();
              if (name != null) {
                byName.computeIfAbsent(key(name), _ -> new ArrayList<>(1)).add(die);
              }
            });
      }
    }
    return byName;
  }

  private static boolean isAutomatic(Die variable) {
    Die scope = variable.parent();
    if (scope == null
        || (scope.tag() != Tag.SUBPROGRAM
            && scope.tag() != Tag.LEXICAL_BLOCK
            && scope.tag() != Tag.INLINED_SUBROUTINE)) {
      return false;
    }
    return FixedPlace.of(variable) == null;
  }

  private Map<Long, Die> indexGoTypes() {
    Map<Long, Die> types = new HashMap<>();
    for (Unit unit : dwarf.units()) {
      for (Die die : unit.root().children()) {
        Malformed.salvage(() -> types.putIfAbsent(die.number(At.GO_RUNTIME_TYPE, 0), die));
      }
    }
    types.remove(0L);
    return types;
  }
}
