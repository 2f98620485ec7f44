package dev.copal.base.syscalls;

/** The memory of the process that makes a call. */
@FunctionalInterface
public interface GuestReader {
  /** Returns fewer bytes than asked for, maybe none, where memory ends. Never throws. */
  byte[] read(long address, int length);

  /** How many bytes from an address on, up to a length, have a protection that allows writing. */
  default long writable(long address, long length) {
    return length;
  }
}
