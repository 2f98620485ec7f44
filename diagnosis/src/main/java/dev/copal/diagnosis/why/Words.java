package dev.copal.diagnosis.why;

import dev.copal.program.names.SourcePlace;
import java.util.Locale;

/** Numbers in sentences. */
final class Words {
  private static final long LARGEST_DECIMAL = 1L << 31;

  private Words() {}

  static String hex(long value) {
    return "0x" + Long.toHexString(value);
  }

  /** In decimal if it is small as a signed number of its size, else in hex, with any text in it. */
  static String value(long value, int size) {
    int unused = Long.SIZE - Math.min(size, Long.BYTES) * Byte.SIZE;
    long signed = size == 1 ? value : value << unused >> unused;
    if (signed > -LARGEST_DECIMAL && signed < LARGEST_DECIMAL) {
      return Long.toString(signed);
    }
    return pointer(value);
  }

  static String pointer(long value) {
    StringBuilder text = new StringBuilder();
    for (long rest = value; (rest & 0xff) >= ' ' && (rest & 0xff) <= '~'; rest >>>= Byte.SIZE) {
      text.append((char) (rest & 0xff));
    }
    // Addresses that start with 0x5555 would pass for short words.
    return hex(value) + (text.length() >= Long.BYTES - 1 ? " (the text \"" + text + "\")" : "");
  }

  /** Of a place that has a file. */
  static String line(SourcePlace place) {
    String file = String.valueOf(place.file());
    return file.substring(file.lastIndexOf('/') + 1) + ":" + place.line();
  }

  /** A name of an address after a verb: {@code in `total`}, but {@code 8 bytes into a block}. */
  static String in(String name) {
    return name.matches("\\d+ .*")
        ? name
        : (name.contains("stack") && !name.startsWith("`") ? "on " : "in ") + name;
  }

  static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }
}
