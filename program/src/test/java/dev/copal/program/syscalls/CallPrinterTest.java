package dev.copal.program.syscalls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** What no run under strace shows: calls that the table lacks, and memory that the trace does. */
class CallPrinterTest {
  private static final byte[] KNOWN = "abcdefgh".getBytes(StandardCharsets.US_ASCII);

  private static String text(String name, @Nullable Long result, long... arguments) {
    SystemCall call =
        new SystemCall(
            1,
            2,
            new GuestThread(1, 1, 1),
            0,
            new Change.SyscallEntry(0, name, Arrays.copyOf(arguments, 6)),
            result == null ? null : new Change.SyscallReturn(1, result, true));
    return new CallPrinter(
            new RecordedCall(
                call,
                (_, size, _) -> {
                  BitSet known = new BitSet();
                  known.set(0, Math.min(size, KNOWN.length));
                  return new MemoryBytes(Arrays.copyOf(KNOWN, size), known);
                }))
        .text();
  }

  @Test
  void aCallWithNoSignatureHasItsNumbers() {
    assertThat(text("syscall_999", -600L, 1, 255))
        .isEqualTo("syscall_999(0x1, 0xff, 0, 0, 0, 0) = -1 (errno 600)");
  }

  @Test
  void memoryThatIsNotKnownIsOnlyAnAddress() {
    assertThat(text("chdir", 0L, 0x1000)).isEqualTo("chdir(0x1000) = 0");
    assertThat(text("write", 9L, 1, 0x1000, 9)).isEqualTo("write(1, 0x1000, 9) = 9");
    assertThat(text("write", 3L, 1, 0x1000, 3)).isEqualTo("write(1, \"abc\", 3) = 3");
  }

  @Test
  void aCallThatNeverReturnedHasFilledNothing() {
    assertThat(text("read", null, 0, 0x1000, 4)).isEqualTo("read(0, 0x1000, 4) = ?");
  }
}
