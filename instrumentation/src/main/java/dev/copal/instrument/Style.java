package dev.copal.instrument;

/** What translated code does besides running the guest's instructions. */
public enum Style {
  /** It logs every effect. */
  FULL(true, false),

  /** It counts instructions, and logs only {@link Inputs}. */
  LIGHT(false, false),

  /** It runs a trace again, and logs every effect. */
  EXPANDING(true, true),

  /** It runs a trace again, and logs nothing. */
  SKIPPING(false, true);

  public final boolean logsEffects;

  /** Whether it is given its inputs, and never runs an instruction more than it is allowed. */
  public final boolean reruns;

  Style(boolean logsEffects, boolean reruns) {
    this.logsEffects = logsEffects;
    this.reruns = reruns;
  }

  /**
   * Whether the count is in r11, and the guest's r11 in its {@link Layout#spill}, between blocks. A
   * count in memory would make each block wait for the one before.
   */
  public boolean countsInRegister() {
    return !logsEffects;
  }
}
