package dev.copal.program.navigation;

/** Stops at the writes to some bytes, at their reads, or at both. */
public record Watchpoint(boolean writes, boolean reads, long address, long size) {
  boolean contains(long other) {
    return address <= other && other - address < size;
  }
}
