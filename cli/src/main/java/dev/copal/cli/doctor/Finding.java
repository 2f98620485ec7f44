package dev.copal.cli.doctor;

/** The result of one check: what was seen, and what to do about it unless all is well. */
record Finding(Level level, String seen, String fix) {
  /** Only {@code FAILED} rules recording out. */
  enum Level {
    OK,
    WARNING,
    FAILED
  }

  static Finding ok(String seen) {
    return new Finding(Level.OK, seen, "");
  }

  static Finding warning(String seen, String fix) {
    return new Finding(Level.WARNING, seen, fix);
  }

  static Finding failed(String seen, String fix) {
    return new Finding(Level.FAILED, seen, fix);
  }
}
