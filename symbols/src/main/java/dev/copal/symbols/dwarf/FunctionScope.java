package dev.copal.symbols.dwarf;

import dev.copal.base.Lazy;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.RangeIndex;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A function with code, or an inlined call. Keeps what look-ups by address have decoded. */
public final class FunctionScope {
  private static final int AT_DECL_COLUMN = 0x39;
  private static final int AT_CALL_COLUMN = 0x57;
  private static final int MOST_QUALIFIERS = 16;
  private static final Set<Integer> QUALIFIERS =
      Set.of(Tag.TYPEDEF, Tag.CONST_TYPE, Tag.VOLATILE_TYPE, Tag.RESTRICT_TYPE);

  private final Die die;
  private final Lazy<RangeIndex<FunctionScope>> calls = new Lazy<>(this::indexCalls);
  private final Lazy<SourceFrame> description = new Lazy<>(this::describe);

  FunctionScope(Die die) {
    this.die = die;
  }

  static RangeIndex<FunctionScope> index(List<Die> dies) {
    List<RangeIndex.Entry<FunctionScope>> entries = new ArrayList<>();
    for (Die die : dies) {
      var scope = new FunctionScope(die);
      Malformed.salvage(
          () -> {
            for (AddressLists.Range range : AddressLists.ranges(die)) {
              entries.add(new RangeIndex.Entry<>(range.start(), range.end(), scope));
            }
          });
    }
    return new RangeIndex<>(entries);
  }

  public Die die() {
    return die;
  }

  /** The calls that are inlined into it at an address, innermost first, and then itself. */
  public List<FunctionScope> scopesAt(long address) {
    List<FunctionScope> scopes = new ArrayList<>();
    for (FunctionScope scope = this; scope != null; scope = scope.calls.get().find(address)) {
      scopes.addFirst(scope);
    }
    return scopes;
  }

  public @Nullable String name() {
    return description.get().function();
  }

  /**
   * Whether it is declared like {@code malloc}: it takes an integer and returns a {@code void *}.
   */
  public boolean turnsSizeIntoMemory() {
    return Malformed.orElse(
        () -> {
          Die result = unqualified(die.type());
          return result != null
              && result.tag() == Tag.POINTER_TYPE
              && unqualified(result.type()) == null
              && Stream.of(die, die.declaration())
                  .flatMap(each -> each.children(Tag.FORMAL_PARAMETER).stream())
                  .flatMap(parameter -> Stream.ofNullable(unqualified(parameter.type())))
                  .anyMatch(type -> type.tag() == Tag.BASE_TYPE);
        },
        false);
  }

  /**
   * Whether it is the rest of the function around it, which gcc split off and then inlined again.
   * No source makes that call: its site is where the function's name is declared.
   */
  public boolean isRestOf(FunctionScope outer) {
    return Malformed.orElse(
        () -> {
          Attribute column = die.inherited(AT_DECL_COLUMN);
          return die.declaration().equals(outer.die.declaration())
              && die.number(At.CALL_LINE, -1) == Statements.lineOf(die)
              && column != null
              && die.number(AT_CALL_COLUMN, -1) == column.number();
        },
        false);
  }

  public boolean returnsPointer() {
    return Malformed.orElse(
        () -> {
          Die result = unqualified(die.type());
          return result != null && result.tag() == Tag.POINTER_TYPE;
        },
        false);
  }

  private static @Nullable Die unqualified(@Nullable Die declared) {
    Die type = declared;
    for (int i = 0; type != null && i < MOST_QUALIFIERS && QUALIFIERS.contains(type.tag()); i++) {
      type = type.type();
    }
    return type;
  }

  /** The frame of {@code caller} while it is in this inlined call. */
  public SourceFrame callSite(@Nullable String caller) {
    SourceFrame site = description.get();
    return new SourceFrame(caller, site.file(), site.line());
  }

  private SourceFrame describe() {
    return Malformed.orElse(
        () ->
            new SourceFrame(
                DieNames.linked(die),
                die.unit().lines().file(die.number(At.CALL_FILE, -1)),
                (int) die.number(At.CALL_LINE, 0)),
        new SourceFrame(null, null, 0));
  }

  private RangeIndex<FunctionScope> indexCalls() {
    DieTree tree = die.unit().tree();
    List<Die> found = new ArrayList<>();
    int index = die.index() + 1;
    while (index < tree.end(die.index())) {
      if (tree.tag(index) == Tag.INLINED_SUBROUTINE) {
        found.add(new Die(die.unit(), index));
      }
      index = tree.tag(index) == Tag.LEXICAL_BLOCK ? index + 1 : tree.end(index);
    }
    return index(found);
  }

  /** True unless the compiler is known not to have optimised it. */
  public boolean mayBeOptimised() {
    Unit unit = die.unit();
    if (unit.isByGcc()) {
      String switches = String.valueOf(unit.root().string(At.PRODUCER));
      return !switches.contains(" -m") || switches.matches(".* -O(?!0)(?!.* -O0).*");
    }
    // LLVM describes calls only in optimised code.
    return !(unit.isC() || unit.isCxx())
        || !unit.hasTypes()
        || die.has(At.CALL_ALL_CALLS)
        || die.has(At.GNU_ALL_CALL_SITES);
  }
}
