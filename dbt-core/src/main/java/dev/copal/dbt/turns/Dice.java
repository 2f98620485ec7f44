package dev.copal.dbt.turns;

import java.util.List;
import java.util.SplittableRandom;

/** The random choices of chaos scheduling, which all follow from one seed. */
final class Dice {
  private final SplittableRandom random;

  Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  boolean chance(double probability) {
    return random.nextDouble() < probability;
  }

  double fraction() {
    return random.nextDouble();
  }

  /** A number in which each order of magnitude is as likely as any other. */
  double scale(double least, double most) {
    return least * Math.pow(most / least, random.nextDouble());
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
