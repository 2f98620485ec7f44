package dev.copal.base.syscalls;

/** The errors that the rows depend on, as positive numbers. */
final class Errno {
  static final int EPERM = 1;
  static final int ESRCH = 3;
  static final int EINTR = 4;
  static final int EIO = 5;
  static final int E2BIG = 7;
  static final int EBADF = 9;
  static final int ENOMEM = 12;
  static final int EACCES = 13;
  static final int EFAULT = 14;
  static final int ENODEV = 19;
  static final int EINVAL = 22;
  static final int ENOTTY = 25;
  static final int ENOSYS = 38;
  static final int EBADMSG = 74;
  static final int EOVERFLOW = 75;
  static final int ENOTSOCK = 88;
  static final int EOPNOTSUPP = 95;
  static final int ERESTARTSYS = 512;
  static final int ERESTART_RESTARTBLOCK = 516;
  static final int MAX_ERRNO = 4095;

  private Errno() {}
}
