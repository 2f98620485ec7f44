package dev.copal.trace.model;

import java.util.OptionalLong;

/**
 * What is known of a recording before it starts.
 *
 * @param vectorBytes the width of the CPU's vector registers: 16, 32 or 64
 * @param chaosSeed that of its schedule, if threads do not simply take turns
 * @param cpu the CPU's name and model, or empty if the trace does not say
 * @param light whether it keeps only what is needed to run the program again
 */
public record Setup(int vectorBytes, OptionalLong chaosSeed, String cpu, boolean light) {
  public Setup {
    if (vectorBytes != 16 && vectorBytes != 32 && vectorBytes != 64) {
      throw new IllegalArgumentException("no CPU has vectors of " + vectorBytes + " bytes");
    }
  }

  public Setup(int vectorBytes) {
    this(vectorBytes, OptionalLong.empty(), "", false);
  }

  /** That of a trace that is made by running this one again. */
  public Setup inFull() {
    return new Setup(vectorBytes, chaosSeed, cpu, false);
  }
}
