package dev.copal.symbols.containers;

import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.values.Value;

/**
 * {@code std::string} and {@code std::string_view}. A string is read by its ABI, since clang often
 * does not describe it.
 */
final class StdString {
  private static final int LONGEST_INSIDE = 22;

  private StdString() {}

  static Contents string(Value string) {
    int unit = unitSize(string);
    Location at = string.location();
    if (!Innards.isLibcxx(string)) {
      if (string.size() != 4L * Long.BYTES) {
        throw new Innards.UnknownLayout();
      }
      return Innards.text(
          string, at.unsigned(Long.BYTES), at.plus(Long.BYTES).unsigned(Long.BYTES), unit);
    }
    // The lowest bit says whether the text is on the heap. If not, the rest of that byte is its
    // length.
    long first = at.unsigned(1);
    if (first % 2 == 1) {
      return Innards.text(
          string,
          at.plus(2L * Long.BYTES).unsigned(Long.BYTES),
          at.plus(Long.BYTES).unsigned(Long.BYTES),
          unit);
    }
    Innards.require(first / 2 * unit <= LONGEST_INSIDE);
    return new Contents.Text(at.plus(unit), first / 2, unit);
  }

  static Contents view(Value view) {
    return Innards.text(
        view,
        Innards.word(view, "_M_str", "__data", "__data_"),
        Innards.word(view, "_M_len", "__size", "__size_"),
        unitSize(view));
  }

  private static int unitSize(Value string) {
    String name = string.type().entryName();
    return switch (name.replaceFirst("^\\w+<([^,]*),.*", "$1")) {
      case "char", "char8_t", "unsigned char" -> 1;
      case "char16_t" -> 2;
      case "wchar_t", "char32_t" -> 4;
      default -> throw new Innards.UnknownLayout();
    };
  }
}
