package dev.copal.system.oracle;

/** A range of the guest's memory. */
record Span(long start, long size) {
  static final Span NONE = new Span(0, 0);

  static Span between(long start, long end) {
    return new Span(start, end - start);
  }

  long end() {
    return start + size;
  }

  boolean contains(long address) {
    return Long.compareUnsigned(address - start, size) < 0;
  }
}
