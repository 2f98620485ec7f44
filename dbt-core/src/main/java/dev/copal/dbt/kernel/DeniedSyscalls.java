package dev.copal.dbt.kernel;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.linux.ShadowStack;

/**
 * The system calls that the guest is not allowed to make, because their effects could not be
 * recorded. Each fails as on a machine that lacks the feature, and programs have fallbacks for them
 * all.
 */
final class DeniedSyscalls {
  private static final int ARCH_REQ_XCOMP_PERM = 0x1023;
  private static final int ARCH_ENABLE_TAGGED_ADDR = 0x4002;
  private static final int AMX_TILES = 18;
  private static final int USERFAULTFD_IOC_NEW = 0xaa00;

  private DeniedSyscalls() {}

  /** The error for a call, or 0 if it may run. */
  static long errorFor(GuestSyscall call) {
    return switch (call.number) {
      // Under these the kernel changes memory at times of its own.
      case Syscall.RSEQ, Syscall.IO_URING_SETUP, Syscall.MAP_SHADOW_STACK -> Errno.ENOSYS;
      // It would block the one thread that runs. /dev/userfaultfd is a second way to get one.
      case Syscall.USERFAULTFD -> Errno.ENOSYS;
      case Syscall.IOCTL -> call.intArgument(1) == USERFAULTFD_IOC_NEW ? Errno.ENOSYS : 0;
      case Syscall.ARCH_PRCTL -> enablesUnrecordedFeature(call) ? Errno.EOPNOTSUPP : 0;
      default -> 0;
    };
  }

  /** A trace has no AMX registers or shadow stack, and takes all bits of a pointer as address. */
  private static boolean enablesUnrecordedFeature(GuestSyscall call) {
    return switch (call.intArgument(0)) {
      case ARCH_REQ_XCOMP_PERM -> call.arguments[1] == AMX_TILES;
      case ShadowStack.ARCH_SHSTK_ENABLE, ARCH_ENABLE_TAGGED_ADDR -> true;
      default -> false;
    };
  }
}
