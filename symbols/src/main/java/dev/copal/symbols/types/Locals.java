package dev.copal.symbols.types;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.elf.Malformed;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Collects the variables that are in scope at an address. */
public final class Locals {
  private final EvaluationContext frame;
  private final List<Local> parameters = new ArrayList<>();
  private final List<Local> variables = new ArrayList<>();

  private Locals(EvaluationContext frame) {
    this.frame = frame;
  }

  public static List<Local> in(Die function, EvaluationContext frame) {
    var locals = new Locals(frame);
    Malformed.salvage(() -> locals.collect(function));
    return Stream.concat(locals.parameters.stream(), locals.variables.stream()).toList();
  }

  private void collect(Die scope) {
    for (Die child : scope.children()) {
      // A block that states no addresses only groups its variables.
      boolean everywhere = !child.has(At.LOW_PC) && !child.has(At.RANGES);
      if (child.tag() == Tag.GNU_FORMAL_PARAMETER_PACK
          || (child.tag() == Tag.LEXICAL_BLOCK && (everywhere || child.covers(frame.address())))) {
        collect(child);
      }
    }
    for (Die variable : declaredIn(scope)) {
      Malformed.salvage(() -> add(variable));
    }
  }

  /** An inlined copy may leave out what it optimised away, and reorder the rest. */
  private static Collection<Die> declaredIn(Die scope) {
    Map<Die, Die> instances = new LinkedHashMap<>();
    Attribute link = scope.own(At.ABSTRACT_ORIGIN);
    Die original = link == null ? null : link.reference();
    if (original != null) {
      original.children().stream()
          .filter(Locals::isVariable)
          .forEach(die -> instances.put(die.declaration(), die));
    }
    scope.children().stream()
        .filter(Locals::isVariable)
        .forEach(die -> instances.put(die.declaration(), die));
    return instances.values();
  }

  private static boolean isVariable(Die die) {
    return (die.tag() == Tag.VARIABLE || die.tag() == Tag.FORMAL_PARAMETER)
        && !die.has(At.DECLARATION);
  }

  private void add(Die variable) {
    String name = variable.name();
    if (name == null) {
      return;
    }
    Die type = variable.type();
    Location location =
        Malformed.orElse(
            () -> frame.locate(variable), new Location.Missing(Unavailable.unavailable()));
    boolean parameter = variable.tag() == Tag.FORMAL_PARAMETER;
    var local =
        new Local(
            name,
            Types.of(type, frame),
            ValuePrinter.print(type, location, frame),
            location instanceof Location.Memory memory
                ? OptionalLong.of(memory.address())
                : OptionalLong.empty(),
            location instanceof Location.InRegister held ? held.register() : null,
            parameter);
    (parameter ? parameters : variables).add(local);
  }
}
