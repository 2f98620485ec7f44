package dev.copal.base.syscalls;

import static dev.copal.base.linux.Errno.EACCES;
import static dev.copal.base.linux.Errno.EBADF;
import static dev.copal.base.linux.Errno.EFAULT;
import static dev.copal.base.linux.Errno.EINTR;
import static dev.copal.base.linux.Errno.EINVAL;
import static dev.copal.base.linux.Errno.ENODEV;
import static dev.copal.base.linux.Errno.ENOSYS;
import static dev.copal.base.linux.Errno.ENOTSOCK;
import static dev.copal.base.linux.Errno.ENOTTY;
import static dev.copal.base.linux.Errno.EOPNOTSUPP;
import static dev.copal.base.linux.Errno.EPERM;
import static dev.copal.base.linux.Errno.ESRCH;

import dev.copal.base.linux.Errno;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** A call at its exit stop: its result, and the writes found so far. */
final class Outcome {
  /** The kernel's MAX_RW_COUNT, the most that one call transfers. */
  static final long MAX_TRANSFER = 0x7ffff000L;

  /** With five-level page tables. */
  private static final long USER_SPACE_END = 1L << 56;

  /** Errors that mean that a request was turned down before it did anything. */
  private static final Set<Long> REFUSALS =
      Set.of(ENOSYS, ENOTTY, EINVAL, EBADF, EPERM, EACCES, EOPNOTSUPP, ENOTSOCK, ENODEV, ESRCH);

  private final long result;
  private final CallerMemory memory;
  private final List<ByteRange> ranges = new ArrayList<>();
  private boolean complete = true;

  Outcome(long result, CallerMemory memory) {
    this.result = result;
    this.memory = memory;
  }

  long result() {
    return result;
  }

  CallerMemory memory() {
    return memory;
  }

  boolean succeeded() {
    return !Errno.isError(result);
  }

  boolean failedWith(long errno) {
    return result == errno;
  }

  /** Whether a copy may have stopped part-way, so that every output is a candidate. */
  boolean faulted() {
    return failedWith(EFAULT);
  }

  boolean succeededOrFaulted() {
    return succeeded() || faulted();
  }

  boolean interrupted() {
    return failedWith(EINTR) || Errno.isRestart(result);
  }

  boolean refused() {
    return REFUSALS.contains(result);
  }

  /**
   * Notes a write. A null pointer is an output that the caller did not ask for. After a fault, the
   * write is taken to end where protection would have stopped it.
   */
  void wrote(long address, long length) {
    if (address > 0 && address < USER_SPACE_END && length > 0) {
      long possible = Math.min(length, USER_SPACE_END - address);
      possible = faulted() ? memory.writable(address, possible) : possible;
      if (possible > 0) {
        ranges.add(new ByteRange(address, possible));
      }
    }
  }

  void markIncomplete() {
    complete = false;
  }

  /** The writes in address order, with those that touch joined. */
  WrittenRanges written() {
    ranges.sort(Comparator.comparingLong(ByteRange::address));
    List<ByteRange> joined = new ArrayList<>();
    for (ByteRange range : ranges) {
      if (joined.isEmpty() || joined.getLast().end() < range.address()) {
        joined.add(range);
      } else {
        ByteRange last = joined.removeLast();
        joined.add(
            new ByteRange(last.address(), Math.max(last.end(), range.end()) - last.address()));
      }
    }
    return new WrittenRanges(joined, complete);
  }

  /** A caller's {@code size_t}, which may be anything, as a length that is safe to compute with. */
  static long transferable(long size) {
    return size < 0 ? MAX_TRANSFER : Math.min(size, MAX_TRANSFER);
  }
}
