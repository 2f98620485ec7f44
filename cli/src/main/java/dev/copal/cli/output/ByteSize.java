package dev.copal.cli.output;

import java.util.List;
import java.util.Locale;

/** A number of bytes for people to read, in decimal units. */
public final class ByteSize {
  private static final List<String> UNITS = List.of("kB", "MB", "GB", "TB");

  private ByteSize() {}

  public static String of(long bytes) {
    double scaled = bytes / 1000.0;
    int unit = 0;
    for (; scaled >= 1000 && unit + 1 < UNITS.size(); unit++) {
      scaled /= 1000;
    }
    return String.format(Locale.ROOT, "%.1f %s", scaled, UNITS.get(unit));
  }
}
