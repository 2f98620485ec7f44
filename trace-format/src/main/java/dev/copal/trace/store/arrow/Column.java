package dev.copal.trace.store.arrow;

/** A column of a stream's schema: Arrow's non-null {@code Int64} or {@code Binary}. */
public record Column(String name, boolean binary) {
  public static Column integers(String name) {
    return new Column(name, false);
  }

  public static Column bytes(String name) {
    return new Column(name, true);
  }

  /** Validity and data; binary columns have offsets in between. */
  int bufferCount() {
    return binary ? 3 : 2;
  }
}
