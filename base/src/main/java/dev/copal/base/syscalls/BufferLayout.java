package dev.copal.base.syscalls;

/**
 * How a call that reads or writes a descriptor is given its memory. In each such call, argument 1
 * is the pointer, and argument 2 is the length or count if there is one.
 */
public enum BufferLayout {
  /** One buffer, as in {@code write}. */
  ONE_BUFFER,
  /** An array of {@code struct iovec}, as in {@code writev}. */
  IOVECS,
  /** A {@code struct msghdr}, as in {@code sendmsg}. */
  MESSAGE,
  /** An array of {@code struct mmsghdr}. The call's result counts messages, and not bytes. */
  MESSAGES,
  /** The bytes go from one descriptor to another, and never through the caller's memory. */
  NO_MEMORY
}
