package dev.copal.symbols.containers;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A Rust enum with fields. DWARF describes those in full, as a variant part. */
final class RustEnum {
  private RustEnum() {}

  /** Null for any other structure. */
  static @Nullable Contents of(Value value) {
    List<Die> parts = value.definition().children(Tag.VARIANT_PART);
    if (parts.isEmpty()) {
      return null;
    }
    Die tag = parts.getFirst().reference(At.DISCR);
    Value discriminant = tag == null ? null : Member.valueOf(tag, value);
    int size = discriminant == null ? 0 : Math.clamp(discriminant.size(), 0, Long.BYTES);
    long actual = discriminant == null ? 0 : discriminant.location().unsigned(size);
    Die chosen = null;
    for (Die variant : parts.getFirst().children(Tag.VARIANT)) {
      Attribute expected = variant.own(At.DISCR_VALUE);
      if (expected == null ? chosen == null : matches(expected, actual, size)) {
        chosen = variant;
      }
    }
    List<Die> members = chosen == null ? List.of() : chosen.children(Tag.MEMBER);
    if (members.isEmpty() || members.getFirst().type() == null) {
      throw Unavailable.because("invalid variant");
    }
    return new Contents.Variant(
        String.valueOf(members.getFirst().name()), Member.valueOf(members.getFirst(), value));
  }

  private static boolean matches(Attribute value, long actual, int size) {
    long expected = value.isBlock() ? value.block().unsigned(size) : value.number();
    return (expected ^ actual) << (Long.SIZE - size * Byte.SIZE) == 0;
  }
}
