package dev.copal.program.origin;

import org.jspecify.annotations.Nullable;

/** Where a tick took one byte from. */
sealed interface Source {
  Source COMPUTED = new End(OriginStep.Kind.COMPUTED, null);
  Source CONSTANT = new End(OriginStep.Kind.CONSTANT, null);
  Source ZERO_EXTENSION = new Extension(new End(OriginStep.Kind.CONSTANT, "zero extension"));
  Source SIGN_EXTENSION = new Extension(new End(OriginStep.Kind.COMPUTED, "sign extension"));

  record Copy(Cell from, @Nullable String note) implements Source {
    Copy(Cell from) {
      this(from, null);
    }
  }

  /**
   * The tick left the byte alone. Its name may still have changed: after an x87 push, {@code st1}
   * is the untouched {@code st0}.
   */
  record Untouched(Cell before) implements Source {}

  /** The byte is part of a number that an x87 load or store converted from another format. */
  record Converted(Place from) implements Source {}

  /** It went into a pipe in the system call at {@code sendTime}. */
  record Received(Cell from, long sendTime, String note, String sendNote) implements Source {}

  /**
   * The byte pads a narrower value, and belongs to that value's step. If none of that value is
   * asked about, the byte ends as {@code alone}.
   */
  record Extension(End alone) implements Source {}

  /** The byte is not a copy, so its history starts here. */
  record End(OriginStep.Kind kind, @Nullable String note) implements Source {}

  static Source unknown(String why) {
    return new End(OriginStep.Kind.UNKNOWN, why);
  }
}
