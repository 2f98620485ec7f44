package dev.copal.rerun.rebuilt;

/** The new run cannot follow the recording. The message goes on from "the program". */
final class Mismatch extends RuntimeException {
  static final String OTHER_CALL = "asks for something else than it did";

  private static final long serialVersionUID = 1;

  Mismatch(String what) {
    super(what, null, false, false);
  }
}
