package dev.copal.diagnosis.diff;

/** Why something was not compared, or why a difference is no {@link Divergence}. */
public enum Excuse {
  ONLY_IN_FIRST,
  ONLY_IN_SECOND,
  ALREADY_UNDER_WAY,
  SHORTER_TRACE,
  GOT_FURTHER,
  PARTIAL_OUTPUT,
  END_NOT_RECORDED,
  LINES_IN_ANY_ORDER,
  UNPAIRED_HANDLER,
  OTHER_HANDLER,
  RUNTIME_DETOUR,
  LIBRARY_DETOUR,
  PRINTED_PATH,
  PRINTED_ADDRESS,
  PRINTED_ID,
  PRINTED_CLOCK
}
