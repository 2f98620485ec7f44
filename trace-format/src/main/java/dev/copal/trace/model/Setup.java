package dev.copal.trace.model;

import java.util.OptionalLong;

/**
 * What is known of a recording before it starts.
 *
 * @param vectorBytes the width of the CPU's vector registers: 16, 32 or 64
 * @param chaosSeed that of its schedule, if threads do not simply take turns
 */
public record Setup(int vectorBytes, OptionalLong chaosSeed) {
  public Setup {
    if (vectorBytes != 16 && vectorBytes != 32 && vectorBytes != 64) {
      throw new IllegalArgumentException("no CPU has vectors of " + vectorBytes + " bytes");
    }
  }

  public Setup(int vectorBytes) {
    this(vectorBytes, OptionalLong.empty());
  }
}
