package dev.copal.base;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Tells which names someone may have meant by one that is unknown. */
public final class NearNames {
  private final String wanted;
  private final int limit;

  public NearNames(String name) {
    wanted = name.toLowerCase(Locale.ROOT);
    limit = Math.clamp(name.length() / 3, 1, 3);
  }

  /** Those that are near, the nearest first. */
  public List<String> among(Stream<String> names) {
    return names
        .filter(other -> distance(other) <= limit)
        .distinct()
        .sorted(Comparator.comparingInt(this::distance))
        .toList();
  }

  /**
   * Edits between two names, where leaving out a scope counts as none. A result above the limit is
   * not exact.
   */
  private int distance(String name) {
    String other = name.toLowerCase(Locale.ROOT);
    if (other.endsWith("::" + wanted)
        || other.endsWith("." + wanted)
        || other.startsWith(wanted + "<")) {
      return 0;
    }
    if (Math.abs(other.length() - wanted.length()) > limit) {
      return limit + 1;
    }
    int[] row = new int[other.length() + 1];
    Arrays.setAll(row, i -> i);
    for (int i = 0; i < wanted.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replaced = diagonal + (wanted.charAt(i) == other.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[other.length()];
  }
}
