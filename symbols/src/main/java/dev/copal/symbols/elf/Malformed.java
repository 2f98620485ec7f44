package dev.copal.symbols.elf;

import java.util.function.Supplier;

/** Ends the reading of a damaged structure. It never leaves this package. */
public final class Malformed extends RuntimeException {
  private static final long serialVersionUID = 1;

  Malformed(String message) {
    super(message, null, false, false);
  }

  public static <T> T orElse(Supplier<T> reader, T fallback) {
    try {
      return reader.get();
    } catch (Malformed e) {
      return fallback;
    }
  }

  /** Runs a reader whose results up to the damage, if there is any, are worth keeping. */
  public static void salvage(Runnable reader) {
    try {
      reader.run();
    } catch (Malformed e) {
      // Section.malformed has already noted it for ObjectFile.problems.
    }
  }
}
