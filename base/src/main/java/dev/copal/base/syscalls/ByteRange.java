package dev.copal.base.syscalls;

/** Consecutive bytes of guest memory. */
public record ByteRange(long address, long length) {
  public long end() {
    return address + length;
  }
}
