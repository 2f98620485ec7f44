package dev.copal.diagnosis.diff;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Counts the differences that are not partings, and what was not compared. */
final class PassedOver {
  private final Map<String, Long> counts = new LinkedHashMap<>();

  void add(String what) {
    add(what, 1);
  }

  void add(String what, long count) {
    if (count > 0) {
      counts.merge(what, count, Long::sum);
    }
  }

  List<String> lines() {
    return counts.entrySet().stream()
        .map(each -> String.format(Locale.ROOT, "%s: %,d", each.getKey(), each.getValue()))
        .toList();
  }
}
