package dev.copal.cli.doctor;

/** The result of one check: what was seen, and what to do about it unless all is well. */
record Observation(Level level, String seen, String fix) {
  /** Only {@code FAILED} rules recording out. */
  enum Level {
    OK,
    WARNING,
    FAILED
  }

  static Observation ok(String seen) {
    return new Observation(Level.OK, seen, "");
  }

  static Observation warning(String seen, String fix) {
    return new Observation(Level.WARNING, seen, fix);
  }

  static Observation failed(String seen, String fix) {
    return new Observation(Level.FAILED, seen, fix);
  }
}
