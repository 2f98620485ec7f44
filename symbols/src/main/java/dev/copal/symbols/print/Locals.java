package dev.copal.symbols.print;

import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.types.Local;
import dev.copal.symbols.types.Type;
import dev.copal.symbols.types.Types;
import dev.copal.symbols.values.Value;
import dev.copal.symbols.values.Variable;

/** Describes variables for a list of locals. */
public final class Locals {
  private Locals() {}

  public static Local describe(Variable variable) {
    Value value = variable.value();
    Location held =
        value.location() instanceof Location.Pending pending
            ? pending.contents()
            : value.location();
    Type type =
        Malformed.orElse(
            () ->
                new Type(
                    value.typeName(), value.size(), Types.encodingOf(value.type().underlying())),
            new Type("...", 0, Type.Encoding.OTHER));
    return new Local(
        variable.name(),
        type,
        ValuePrinter.print(value),
        value.address(),
        held instanceof Location.InRegister register ? register.register() : null,
        variable.parameter());
  }
}
