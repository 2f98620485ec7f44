package dev.copal.symbols.containers;

import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.Value;

/** {@code std::optional}: the value, and then a flag. */
final class StdOptional {
  private StdOptional() {}

  static Contents of(Value optional) {
    DataType type = Innards.argument(optional, 0);
    long engaged = Innards.word(optional, "_M_engaged", "__engaged_");
    Innards.require(engaged <= 1);
    return engaged == 0
        ? new Contents.Held("nullopt", null)
        : new Contents.Held("", optional.other(type, optional.location()));
  }
}
