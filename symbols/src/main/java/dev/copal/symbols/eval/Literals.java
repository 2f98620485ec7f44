package dev.copal.symbols.eval;

import dev.copal.symbols.types.Type;
import dev.copal.symbols.values.DataType.Builtin;
import java.math.BigInteger;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Numbers as C writes them. */
final class Literals {
  private static final Pattern INTEGER =
      Pattern.compile(
          "(?i)(?:0x(?<hex>\\p{XDigit}+)|0b(?<binary>[01]+)|0(?<octal>[0-7]+)|(?<decimal>0|[1-9]\\d*))(?<suffix>u?l{0,2}u?)");
  private static final Pattern REAL =
      Pattern.compile("(?i)\\d+(\\.\\d*(e[-+]?\\d+)?|e[-+]?\\d+)f?");
  private static final Map<String, Integer> RADIXES =
      Map.of("hex", 16, "binary", 2, "octal", 8, "decimal", 10);

  private Literals() {}

  /** Null if it is malformed or too large. */
  static Syntax.@Nullable Literal number(String text) {
    if (REAL.matcher(text).matches()) {
      boolean single = text.toLowerCase(Locale.ROOT).endsWith("f");
      return single
          ? new Syntax.Literal(
              Builtin.FLOAT, Arithmetic.bitsOf(Float.parseFloat(text), Builtin.FLOAT))
          : new Syntax.Literal(
              Builtin.DOUBLE, Arithmetic.bitsOf(Double.parseDouble(text), Builtin.DOUBLE));
    }
    Matcher match = INTEGER.matcher(text);
    if (!match.matches()) {
      return null;
    }
    String form =
        RADIXES.keySet().stream().filter(name -> match.group(name) != null).findAny().orElseThrow();
    var value = new BigInteger(match.group(form), Objects.requireNonNull(RADIXES.get(form)));
    String suffix = match.group("suffix").toLowerCase(Locale.ROOT);
    return Stream.of(Builtin.INT, Builtin.UNSIGNED, Builtin.LONG, Builtin.UNSIGNED_LONG)
        .filter(type -> type.size() == Long.BYTES || !suffix.contains("l"))
        .filter(
            type ->
                type.encoding() == Type.Encoding.SIGNED
                    ? !suffix.contains("u")
                    : suffix.contains("u") || !form.equals("decimal") || type.size() == Long.BYTES)
        .filter(
            type ->
                value.bitLength() + (type.encoding() == Type.Encoding.SIGNED ? 1 : 0)
                    <= type.size() * Byte.SIZE)
        .findFirst()
        .map(type -> new Syntax.Literal(type, value))
        .orElse(null);
  }
}
