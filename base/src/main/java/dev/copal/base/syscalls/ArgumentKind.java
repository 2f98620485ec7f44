package dev.copal.base.syscalls;

/**
 * What an argument or the result of a system call is. Where a kind needs a length, that is the next
 * argument, or the result if the call fills the memory in.
 */
public enum ArgumentKind {
  /** The call ignores this register. */
  UNUSED,
  INT,
  UNSIGNED,
  LONG,
  SIZE,
  HEX,
  /** The address of something that is not decoded. */
  POINTER,
  /** A number that has {@link Constants}. */
  NAMED,
  MODE,
  /** Permissions and a file's type. */
  FILE_MODE,
  /** A descriptor, or AT_FDCWD. */
  DIRECTORY,
  SIGNAL,
  /** What F_GETFD returns. */
  DESCRIPTOR_FLAGS,
  /** What F_GETFL returns. */
  OPEN_FLAGS,

  PATH,
  STRING,
  STRINGS,
  ENVIRONMENT,
  BYTES,
  RANDOM_BYTES,
  IOVECS,
  INT_POINTER,
  INT_PAIR,
  /** The address of a position in a file. */
  OFFSET,

  STAT,
  STATX,
  DIRECTORY_ENTRIES,
  LOCK,
  WINDOW_SIZE,

  /** All the arguments of {@code clone}, whose flags say which of them count. */
  CLONE_REGISTERS,
  CLONE_ARGUMENTS,
  WAIT_STATUS,
  LIMITS,
  /** A set of CPUs, whose size is the argument before. */
  CPUS,
  SYSTEM_NAME,
  SIGNALS,
  SIGNAL_ACTION,
  SIGNAL_STACK,

  TIMESPEC,
  TIMEVAL,
  /** A timespec that is filled in if a signal cuts a sleep short. */
  TIME_LEFT,
  TIMER_SPECS,
  TIMER_VALUES,

  /** The array of {@code poll}; as a result, those of its entries that are ready. */
  POLLED,
  /** A set of {@code select}; as a result, what is ready in all three. */
  SELECTED,
  EPOLL_EVENT,
  EPOLL_EVENTS,

  /** A socket's address. If the call fills it in, the next argument is a {@link #LENGTH}. */
  ADDRESS,
  /** A socket option's value, likewise. */
  OPTION,
  /** The address of a length that the call replaces. */
  LENGTH,
  MESSAGE
}
