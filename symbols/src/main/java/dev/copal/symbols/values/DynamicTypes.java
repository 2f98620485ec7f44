package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.DieNames;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.elf.Symbol;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the class that a C++ object really has, from the name of its table of virtual functions.
 */
public final class DynamicTypes {
  private static final String TABLE = "vtable for ";

  /**
   * Before the place that an object points to, a table has the distance back to the whole object.
   */
  private static final int OFFSET_TO_TOP_AT = -16;

  private DynamicTypes() {}

  /** The whole object that a value is a base class of, or else the value itself. */
  public static Value of(Value object) {
    if (object.kind() != Value.Kind.STRUCTURE
        || object.address().isEmpty()
        || !object.isIn(Unit::isCxx)) {
      return object;
    }
    try {
      long table = object.location().unsigned(Long.BYTES);
      EvaluationContext module = object.frame().state().moduleAt(table);
      Symbol symbol =
          module == null ? null : module.symbols().at(table - module.state().loadBias());
      Die found =
          module == null || symbol == null || !symbol.name().startsWith(TABLE)
              ? null
              : classNamed(
                  symbol.name().substring(TABLE.length()), module, object.definition().unit());
      if (found == null) {
        return object;
      }
      long top =
          object.address().getAsLong()
              + object.frame().memory(table + OFFSET_TO_TOP_AT).unsigned(Long.BYTES);
      Value whole = object.inMemory(DataType.of(found), top);
      // A constructor sets a base class's table first, and a plain structure may start with an
      // object that has one.
      Value part = Member.asBase(whole, object.definition());
      return part == null || part.equals(whole) ? object : whole;
    } catch (Unavailable e) {
      return object;
    }
  }

  private static @Nullable Die classNamed(String name, EvaluationContext module, Unit near) {
    String wanted = DieNames.canonical(name);
    List<Die> nearby = module.declarations().in(near, name);
    Predicate<Die> matches =
        die ->
            die.has(At.BYTE_SIZE)
                && wanted.equals(DieNames.canonical(String.valueOf(DieNames.qualified(die, true))));
    return nearby.stream()
        .filter(matches)
        .findFirst()
        .or(() -> module.declarations().anywhere(name).filter(matches).findFirst())
        .orElse(null);
  }
}
