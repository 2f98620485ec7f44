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

  /** The tick left it alone, though its name may have changed, as when the x87 stack turns. */
  record Untouched(Cell before) implements Source {}

  record Converted(Place from) implements Source {}

  /** It went into a pipe in the system call at {@code sendTime}. */
  record Received(Cell from, long sendTime, String note, String sendNote) implements Source {}

  /** It pads a narrower value, and only counts when none of that value is asked about. */
  record Extension(End alone) implements Source {}

  record End(OriginStep.Kind kind, @Nullable String note) implements Source {}

  static Source unknown(String why) {
    return new End(OriginStep.Kind.UNKNOWN, why);
  }
}
