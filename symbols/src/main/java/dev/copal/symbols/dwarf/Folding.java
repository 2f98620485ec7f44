package dev.copal.symbols.dwarf;

import dev.copal.base.Lazy;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.Symbol;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Tells apart functions that the linker folded into one copy of their code. Only a call site says
 * which of them the source called. Each keeps its entry: gold gives all of them the copy's address,
 * and lld gives all but one an address that is no code.
 */
public final class Folding {
  private static final int TAG_CALL_SITE = 0x48;
  private static final int TAG_GNU_CALL_SITE = 0x4109;
  private static final int AT_CALL_RETURN_PC = 0x7d;
  private static final int AT_CALL_ORIGIN = 0x7f;
  private static final int AT_CALL_PC = 0x81;

  /** A folded function. {@code name} is spelled as its symbol's is. */
  public record Twin(String name, FunctionScope scope) {
    public @Nullable LineRow lineAt(long address) {
      Die die = scope.die();
      return Malformed.orElse(
              () -> Optional.ofNullable(die.unit().lines().rowAt(address, Statements.lineOf(die))),
              Optional.<LineRow>empty())
          .orElse(null);
    }
  }

  private record Sites(Map<Long, Die> byReturn, Map<Long, Die> byInstruction) {}

  private final Dwarf dwarf;
  private final Map<Unit, Sites> sites = new ConcurrentHashMap<>();
  private final Lazy<Map<String, List<Die>>> definitions = new Lazy<>(this::indexDefinitions);

  public Folding(Dwarf dwarf) {
    this.dwarf = dwarf;
  }

  /** The function that the source calls in the call or jump from {@code start} to {@code end}. */
  public Optional<String> calledAt(long start, long end) {
    Unit unit = dwarf.unitAt(start);
    if (unit == null) {
      return Optional.empty();
    }
    Sites known = sites.computeIfAbsent(unit, Folding::indexSites);
    Optional<Die> site =
        Optional.ofNullable(known.byReturn().get(end))
            .or(() -> Optional.ofNullable(known.byInstruction().get(start)));
    return Malformed.orElse(
        () ->
            site.map(
                    die ->
                        die.reference(
                            die.tag() == TAG_CALL_SITE ? AT_CALL_ORIGIN : At.ABSTRACT_ORIGIN))
                .map(DieNames::linked),
        Optional.empty());
  }

  /** Empty if the symbol is a mere alias, with no definition of its own. This reads every unit. */
  public Optional<Twin> twin(Symbol symbol) {
    List<Die> named = definitions.get().getOrDefault(symbol.name(), List.of());
    return Malformed.orElse(
        () ->
            named.stream()
                .filter(die -> defines(die, symbol))
                .findFirst()
                .map(die -> new Twin(symbol.name(), new FunctionScope(die))),
        Optional.empty());
  }

  private boolean defines(Die function, Symbol symbol) {
    long start = Objects.requireNonNull(function.own(At.LOW_PC)).address();
    String linkage = function.string(At.LINKAGE_NAME);
    return (start == symbol.address() || !dwarf.isCode(start))
        && function.number(At.HIGH_PC, -1) == symbol.size()
        && (linkage == null || symbol.rawName().startsWith(linkage));
  }

  private Map<String, List<Die>> indexDefinitions() {
    Map<String, List<Die>> found = new HashMap<>();
    for (Unit unit : dwarf.units()) {
      Malformed.salvage(
          () -> {
            for (Die function : unit.all(Tag.SUBPROGRAM)) {
              String name = function.has(At.LOW_PC) ? DieNames.linked(function) : null;
              if (name != null) {
                found.computeIfAbsent(name, _ -> new ArrayList<>(1)).add(function);
              }
            }
          });
    }
    return found;
  }

  private static Sites indexSites(Unit unit) {
    var found = new Sites(new HashMap<>(), new HashMap<>());
    Malformed.salvage(
        () -> {
          for (Die site : unit.all(TAG_CALL_SITE)) {
            file(site, AT_CALL_RETURN_PC, found.byReturn());
            file(site, AT_CALL_PC, found.byInstruction());
          }
          unit.all(TAG_GNU_CALL_SITE).forEach(site -> file(site, At.LOW_PC, found.byReturn()));
        });
    return found;
  }

  private static void file(Die site, int attribute, Map<Long, Die> index) {
    Attribute address = site.own(attribute);
    if (address != null) {
      index.put(address.address(), site);
    }
  }
}
