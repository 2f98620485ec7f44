package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.BufferLayout.NO_MEMORY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.linux.Errno;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** What real calls from a JVM cannot show: restart codes, unknown calls and hostile arguments. */
class SyscallTableTest {
  private static final GuestReader NO_MEMORY = (_, _) -> new byte[0];
  private static final long BUFFER = 0x10000;

  @Test
  void everyNamedCallHasARow() {
    for (int number = 0; number < 1000; number++) {
      assertThat(SyscallTable.ROWS.numbers().contains(number))
          .as(SyscallTable.name(number))
          .isEqualTo(!SyscallTable.name(number).equals("syscall_" + number));
    }
  }

  @Test
  void unknownCallIsIncompleteUnlessRefused() {
    PendingCall call = SyscallTable.enter(999, new long[6], NO_MEMORY);
    assertThat(call.exit(0, NO_MEMORY).complete()).isFalse();
    assertThat(call.exit(Errno.EINTR, NO_MEMORY).complete()).isFalse();
    assertThat(call.exit(Errno.ENOSYS, NO_MEMORY).complete()).isTrue();
  }

  @Test
  void unknownIoctlGivesItsEncodedRange() {
    PendingCall call =
        SyscallTable.enter(Syscall.IOCTL, new long[] {3, 0xffffffffc018ee01L, BUFFER}, NO_MEMORY);
    assertThat(call.exit(0, NO_MEMORY))
        .isEqualTo(new WrittenRanges(List.of(new ByteRange(BUFFER, 0x18)), false));
    assertThat(call.exit(Errno.ENOTTY, NO_MEMORY)).isEqualTo(new WrittenRanges(List.of(), true));
  }

  @Test
  void restartedSleepGivesTimeLeftAtEachInterruptionOnly() {
    PendingCall call = SyscallTable.enter(Syscall.NANOSLEEP, new long[] {8, BUFFER}, NO_MEMORY);
    assertThat(call.exit(-516, NO_MEMORY).ranges()).containsExactly(new ByteRange(BUFFER, 16));
    assertThat(call.exit(-516, NO_MEMORY).ranges()).containsExactly(new ByteRange(BUFFER, 16));
    assertThat(call.exit(0, NO_MEMORY).ranges()).isEmpty();
  }

  @Test
  void restartedReadWritesNothing() {
    PendingCall call = SyscallTable.enter(Syscall.READ, new long[] {0, BUFFER, 100}, NO_MEMORY);
    assertThat(call.exit(-512, NO_MEMORY)).isEqualTo(new WrittenRanges(List.of(), true));
  }

  @Test
  void clone3GivesOnlyTheParentsWrites() {
    ByteBuffer arguments = ByteBuffer.allocate(32).order(ByteOrder.LITTLE_ENDIAN);
    long pidfdAndBothTids = 0x1000 | 0x100000 | 0x1000000;
    arguments.putLong(pidfdAndBothTids).putLong(0x100).putLong(0x200).putLong(0x300);
    GuestReader memory = (address, _) -> address == BUFFER ? arguments.array() : new byte[0];
    PendingCall call = SyscallTable.enter(Syscall.CLONE3, new long[] {BUFFER, 88}, memory);
    assertThat(call.exit(77, memory).ranges())
        .containsExactly(new ByteRange(0x100, 4), new ByteRange(0x300, 4));
    assertThat(call.exit(0, memory).ranges()).isEmpty();
  }

  @Test
  void garbageArgumentsGiveWellFormedRanges() {
    long[] values = {
      0, 1, 2, 5, 13, 32, BUFFER, -1, Long.MIN_VALUE, Long.MAX_VALUE, Integer.MAX_VALUE, 1L << 31
    };
    SplittableRandom random = new SplittableRandom(1);
    GuestReader memory =
        (_, length) -> {
          ByteBuffer bytes = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);
          while (bytes.hasRemaining()) {
            bytes.putLong(values[random.nextInt(values.length)]);
          }
          return Arrays.copyOf(bytes.array(), Math.min(length, bytes.capacity()));
        };
    int ranges = 0;
    for (int number : new TreeSet<>(SyscallTable.ROWS.numbers())) {
      for (int i = 0; i < 50; i++) {
        long[] arguments = random.ints(6, 0, values.length).mapToLong(n -> values[n]).toArray();
        PendingCall call = SyscallTable.enter(number, arguments, memory);
        // The kernel refuses to poll more descriptors than a process may have.
        boolean polls = number == Syscall.POLL || number == Syscall.PPOLL;
        for (long result : List.of(0L, 1L, Errno.EFAULT, Errno.EINVAL).subList(polls ? 2 : 0, 4)) {
          for (ByteRange range : call.exit(result, memory).ranges()) {
            assertThat(range.address() + range.length()).isGreaterThan(range.address());
            ranges++;
          }
        }
      }
    }
    assertThat(ranges).isGreaterThan(1000);
  }
}
