package dev.copal.symbols.containers;

import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import java.math.BigInteger;

/** {@code std::variant}: an index, and a union of the first alternative and a union of the rest. */
final class StdVariant {
  private static final int MOST_ALTERNATIVES = 1024;

  private StdVariant() {}

  static Contents of(Value variant) {
    Value index = Innards.scalarIn(Innards.find(variant, "_M_index", "__index", "__index_"));
    if (index.integer().not().mod(BigInteger.ONE.shiftLeft(index.width())).signum() == 0) {
      return new Contents.Held("valueless", null);
    }
    boolean llvm = Innards.isLibcxx(variant);
    long position = index.word();
    Innards.require(position >= 0 && position < MOST_ALTERNATIVES);
    Value union = Innards.find(variant, "_M_u", "__data");
    for (int i = 0; i < position; i++) {
      union = part(union, llvm ? "__tail" : "_M_rest");
    }
    Value holder = part(union, llvm ? "__head" : "_M_first");
    return new Contents.Held(
        "",
        llvm
            ? Innards.find(holder, "__value")
            : holder.other(Innards.argument(holder, 0), holder.location()));
  }

  private static Value part(Value union, String name) {
    Value part = Member.named(union, name);
    if (part == null) {
      throw Unavailable.corrupt();
    }
    return part;
  }
}
