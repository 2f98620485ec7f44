package dev.copal.base.syscalls;

import java.util.List;

/**
 * What one system call wrote to its caller's memory.
 *
 * @param ranges never empty ranges; after a fault they are candidates, which may run past the end
 *     of readable memory
 * @param complete false when the call may also have written memory that is not listed
 */
public record WrittenRanges(List<ByteRange> ranges, boolean complete) {
  public WrittenRanges {
    ranges = List.copyOf(ranges);
  }
}
