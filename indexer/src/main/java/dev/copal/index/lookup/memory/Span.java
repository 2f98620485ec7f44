package dev.copal.index.lookup.memory;

/**
 * Addresses of one space between two {@link Stamps}, where an access is an access to the bytes that
 * were asked about.
 *
 * @param shift what to add to one of these addresses to get the one that was asked about
 */
record Span(int space, long start, long end, long from, long to, long shift) {
  Span notBefore(long stamp) {
    return new Span(space, start, end, Math.max(from, stamp), to, shift);
  }

  Span narrowed(long newStart, long newEnd) {
    return new Span(space, newStart, newEnd, from, to, shift);
  }
}
