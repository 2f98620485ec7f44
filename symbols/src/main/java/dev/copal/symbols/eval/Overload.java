package dev.copal.symbols.eval;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.values.CallingConvention;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.Value;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A function that a call may mean.
 *
 * @param declaration of the function or its type; null without debug information
 * @param self the object, if it is a method that takes one
 * @param address finds its code, or says why there is none
 */
record Overload(@Nullable Die declaration, @Nullable Value self, LongSupplier address) {
  /** Without {@code this}. */
  List<DataType> parameters() {
    return declaration == null
        ? List.of()
        : CallingConvention.declaredParameters(declaration).stream()
            .filter(parameter -> parameter.inherited(At.ARTIFICIAL) == null)
            .map(parameter -> DataType.of(parameter.type()))
            .toList();
  }

  boolean takes(int arguments) {
    return arguments == parameters().size()
        || (arguments > parameters().size()
            && (declaration == null
                || !declaration.declaration().children(Tag.UNSPECIFIED_PARAMETERS).isEmpty()));
  }
}
