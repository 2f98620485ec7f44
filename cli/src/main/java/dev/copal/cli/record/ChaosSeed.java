package dev.copal.cli.record;

import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Chooses the seed of chaos scheduling. */
final class ChaosSeed {
  /** Short enough to type, and exact in JSON. */
  private static final long CHOSEN_BELOW = 1_000_000_000;

  private ChaosSeed() {}

  static long orAny(@Nullable Long seed) {
    return seed != null ? seed : ThreadLocalRandom.current().nextLong(CHOSEN_BELOW);
  }
}
