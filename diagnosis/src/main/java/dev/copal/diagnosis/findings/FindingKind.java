package dev.copal.diagnosis.findings;

import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The kinds of error that {@code check} finds. */
public enum FindingKind {
  USE_AFTER_FREE,
  DOUBLE_FREE,
  INVALID_FREE,
  HEAP_OVERFLOW,
  VARIABLE_OVERFLOW,
  USE_AFTER_RETURN,
  UNINITIALISED,
  LEAK,
  DATA_RACE,
  DEADLOCK,
  BAD_DESCRIPTOR;

  /** As users write it: {@code use-after-free}. */
  public String id() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Throws an IllegalArgumentException, with a message for the user, if there is none. */
  public static FindingKind withId(String id) {
    return Stream.of(values())
        .filter(
            kind ->
                kind.id().equalsIgnoreCase(id.strip())
                    || (kind == UNINITIALISED && id.strip().equals("uninitialized")))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "'%s' is no kind of finding; the kinds are %s"
                        .formatted(
                            id,
                            Stream.of(values())
                                .map(FindingKind::id)
                                .collect(Collectors.joining(", ")))));
  }
}
