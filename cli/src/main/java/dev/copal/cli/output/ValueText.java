package dev.copal.cli.output;

import com.google.gson.stream.JsonWriter;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Spells values the same way in every format. */
public final class ValueText {
  private static final HexFormat HEX = HexFormat.of();

  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cc}\\p{Cf}&&[\\x{0}-\\x{ffff}]]");

  // Between these, floating-point numbers have no exponent.
  private static final double SMALLEST_PLAIN = 1e-5;
  private static final double LARGEST_PLAIN = 1e16;

  private ValueText() {}

  /** Lists and structs are spelled as JSON. */
  static String of(Object value, boolean hex) {
    return switch (value) {
      case String text -> text;
      case Long _, Integer _, Short _, Byte _ ->
          hex ? "0x" + Long.toHexString(((Number) value).longValue()) : value.toString();
      case BigInteger wide when hex -> (wide.signum() < 0 ? "-0x" : "0x") + wide.abs().toString(16);
      case BigDecimal decimal -> decimal.toPlainString();
      case Double _, Float _ -> floating((Number) value);
      case byte[] bytes -> HEX.formatHex(bytes);
      case List<?> _, Map<?, ?> _ -> json(value, hex);
      default -> value.toString();
    };
  }

  /** What JSON has no number for (hex, NaN, infinities) becomes a string. */
  public static String json(@Nullable Object value, boolean hex) {
    StringWriter text = new StringWriter();
    try {
      write(new JsonWriter(text), value, hex);
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    String json = text.toString();
    // Gson leaves alone some characters that a terminal would act on. They can only be inside
    // strings.
    return json.chars().allMatch(each -> each <= '~')
        ? json
        : INVISIBLE
            .matcher(json)
            .replaceAll(found -> "\\\\u" + HEX.toHexDigits(found.group().charAt(0)));
  }

  private static void write(JsonWriter out, @Nullable Object value, boolean hex)
      throws IOException {
    switch (value) {
      case null -> out.nullValue();
      case Boolean truth -> out.value(truth);
      case Number number when hasJsonForm(number, hex) -> out.jsonValue(of(number, hex));
      case List<?> list -> {
        out.beginArray();
        for (Object element : list) {
          write(out, element, hex);
        }
        out.endArray();
      }
      case Map<?, ?> map -> {
        out.beginObject();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
          write(out.name(of(Objects.requireNonNull(entry.getKey()), hex)), entry.getValue(), hex);
        }
        out.endObject();
      }
      default -> out.value(of(value, hex));
    }
  }

  private static boolean hasJsonForm(Number number, boolean hex) {
    return switch (number) {
      case BigDecimal _ -> true;
      case Double _, Float _ -> Double.isFinite(number.doubleValue());
      default -> !hex;
    };
  }

  private static String floating(Number number) {
    String text = number.toString();
    double size = Math.abs(number.doubleValue());
    if (!text.contains("E") || size < SMALLEST_PLAIN || size >= LARGEST_PLAIN) {
      return text;
    }
    BigDecimal decimal = new BigDecimal(text).stripTrailingZeros();
    return decimal.setScale(Math.max(1, decimal.scale())).toPlainString();
  }
}
