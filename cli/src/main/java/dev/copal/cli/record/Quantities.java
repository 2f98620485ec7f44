package dev.copal.cli.record;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads numbers such as {@code 500M}, {@code 1.5GB} and {@code 64MiB}. */
public final class Quantities {
  private static final Pattern FORM =
      Pattern.compile(
          "(\\d[\\d_]{0,30}(?:\\.\\d{1,9})?) ?(?:([kmgt])(i?))?(b?)", Pattern.CASE_INSENSITIVE);

  private static final String PREFIXES = "kmgt";

  private Quantities() {}

  /** Bytes on disk. */
  static final class Size implements ITypeConverter<Long> {
    private static final long SMALLEST = 100_000;

    @Override
    public Long convert(String text) {
      long bytes =
          parse(text, true).orElseThrow(() -> bad(text, "is not a size, such as 500M or 2G"));
      if (bytes < SMALLEST) {
        throw bad(text, "is too small: a trace needs at least 100k");
      }
      return bytes;
    }
  }

  /** How many of something, from 1 on. */
  public static final class Count implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      long count = parse(text, false).orElse(0);
      if (count < 1) {
        throw bad(text, "is not a count from 1 on, such as 3 or 50M");
      }
      return count;
    }
  }

  /** A time in seconds, which may have a fraction. */
  public static final class Seconds implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      if (!text.matches("\\d{0,9}\\.?\\d{1,9}") || !(Double.parseDouble(text) > 0)) {
        throw bad(text, "is not a number of seconds above 0");
      }
      return Duration.ofNanos(Math.round(Double.parseDouble(text) * 1e9));
    }
  }

  private static TypeConversionException bad(String text, String why) {
    return new TypeConversionException("'" + text + "' " + why);
  }

  private static OptionalLong parse(String text, boolean bytes) {
    Matcher form = FORM.matcher(text);
    if (!form.matches() || (!bytes && !form.group(4).isEmpty())) {
      return OptionalLong.empty();
    }
    BigDecimal value = new BigDecimal(form.group(1).replace("_", ""));
    if (form.group(2) != null) {
      int power = PREFIXES.indexOf(form.group(2).toLowerCase(Locale.ROOT)) + 1;
      value = value.multiply(BigDecimal.valueOf(form.group(3).isEmpty() ? 1000 : 1024).pow(power));
    }
    try {
      return OptionalLong.of(
          bytes ? value.toBigInteger().longValueExact() : value.longValueExact());
    } catch (ArithmeticException tooLargeOrNotWhole) {
      return OptionalLong.empty();
    }
  }
}
