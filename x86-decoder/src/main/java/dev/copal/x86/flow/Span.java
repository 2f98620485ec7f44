package dev.copal.x86.flow;

import java.util.Objects;

/** Consecutive bytes of one register or of memory. */
public record Span(Location start, int size) {
  /** Which byte of this span a location is, or -1 if it lies outside. */
  public int indexOf(Location location) {
    long index = location.offset() - start.offset();
    return sharesStorageWith(location) && index >= 0 && index < size ? (int) index : -1;
  }

  /** Whether a location is in the same register as this span, or both are in memory. */
  boolean sharesStorageWith(Location location) {
    return Objects.equals(start.register(), location.register());
  }
}
