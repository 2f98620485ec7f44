package dev.copal.diagnosis.diff;

import java.util.LinkedHashMap;
import java.util.Map;

/** Counts what was passed over, in the order in which each kind first came. */
final class PassedOver {
  final Map<Excuse, Long> counts = new LinkedHashMap<>();

  void add(Excuse why) {
    add(why, 1);
  }

  void add(Excuse why, long count) {
    if (count > 0) {
      counts.merge(why, count, Long::sum);
    }
  }
}
