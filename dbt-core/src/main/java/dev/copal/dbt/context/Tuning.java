package dev.copal.dbt.context;

import dev.copal.dbt.guest.CodeCache;
import dev.copal.instrument.Layout;

/**
 * Choices that change a recording's speed and size, but none of its rows. System properties set
 * them, so that tests can turn each off or push it to its edge.
 *
 * @param derive whether to derive results where the IR can, or log every one from the CPU
 * @param translateAhead whether to translate code that is likely to run before it is reached
 * @param segmentBytes how much raw log makes a segment
 * @param cacheBytes how much translated code an address space keeps before it starts afresh
 * @param shareCore whether to keep the tracer and the guest on one core, where stops are cheapest
 * @param quickCalls whether translated code makes some system calls with no stop
 * @param reuseCode whether a program gets the code cache of its previous run
 * @param light whether only what is needed to run again is recorded
 * @param instructionsPerByte how long a turn of a light recording is, for each byte of a full one's
 * @param snapshotMillis the least time between two openings of a light recording
 */
public record Tuning(
    boolean derive,
    boolean translateAhead,
    int segmentBytes,
    int cacheBytes,
    boolean shareCore,
    boolean quickCalls,
    boolean reuseCode,
    boolean light,
    double instructionsPerByte,
    long snapshotMillis) {
  /** A full recording runs about so many instructions for each byte of its log. */
  private static final double AS_IN_FULL = 0.25;

  /** A light turn has to be longer, for the switch not to be most of its time. */
  private static final double LONG_TURNS = 8;

  /**
   * Chaos draws its schedule at system calls and as code is translated, so it skips neither. A
   * guest that may {@code survive} the tracer must not be left on one core, or to end in a trap.
   */
  public static Tuning fromSystemProperties(boolean chaotic, boolean survive, boolean light) {
    return new Tuning(
        enabled("copal.derive"),
        enabled("copal.translateAhead"),
        Math.clamp(Integer.getInteger("copal.segmentBytes", 8 << 20), 1 << 10, 16 << 20),
        Math.clamp(
            Integer.getInteger("copal.cacheBytes", Layout.CODE_BYTES),
            CodeCache.FEWEST_BYTES,
            CodeCache.BLOCK_BYTES),
        !survive && enabled("copal.shareCore"),
        !chaotic && !survive && enabled("copal.quickCalls"),
        !chaotic && enabled("copal.reuseCode"),
        light,
        chaotic ? AS_IN_FULL : LONG_TURNS,
        Long.getLong("copal.snapshotMillis", 2000));
  }

  private static boolean enabled(String property) {
    return !System.getProperty(property, "").equals("false");
  }
}
