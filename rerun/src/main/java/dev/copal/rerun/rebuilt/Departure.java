package dev.copal.rerun.rebuilt;

/** The new run cannot follow the recording. The message goes on from "the program". */
final class Departure extends RuntimeException {
  static final String OTHER_CALL = "asks for something else than it did";

  private static final long serialVersionUID = 1;

  Departure(String what) {
    super(what, null, false, false);
  }
}
