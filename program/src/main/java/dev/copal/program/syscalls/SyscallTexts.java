package dev.copal.program.syscalls;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.CallSignature;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.io.SystemCallFacts;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Puts system calls into words. A call's text replays its segment, for memory. Thread-safe. */
public final class SyscallTexts {
  private final Recording recording;

  public SyscallTexts(Recording recording) {
    this.recording = recording;
  }

  /** As in {@code close(9) = -1 EBADF (Bad file descriptor)}. */
  public String text(SystemCall call) {
    return new CallPrinter(decoded(call)).text();
  }

  /** Likewise for a call that no trace has, and whose caller's memory is as it makes the call. */
  public static String text(SystemCall call, GuestReader memory) {
    return new CallPrinter(decoded(call, memory)).text();
  }

  /** One argument of such a call, which must have a signature. */
  public static String argument(SystemCall call, int position, GuestReader memory) {
    CallSignature signature = SyscallTable.signature(call.entry().name(), call.entry().arguments());
    return new CallPrinter(decoded(call, memory))
        .argument(Objects.requireNonNull(signature).parameters().get(position), position);
  }

  /** The first path that the call was given. Null if it has none, or the trace lacks its bytes. */
  public @Nullable String path(SystemCall call) {
    // An i386 call's structures differ from its namesake's, but its paths are in the same places.
    String name = call.entry().name().replace(SyscallTable.I386_PREFIX, "");
    CallSignature signature = SyscallTable.signature(name, call.entry().arguments());
    int position = signature == null ? -1 : signature.firstPath();
    if (position < 0) {
      return null;
    }
    RecordedCall recorded = decoded(call);
    ByteString path = recorded.string(recorded.argument(position), Literals.LONGEST_PATH, false);
    return path == null ? null : path.toString();
  }

  /** As in {@code ENOENT}, or the number of an error that has no name. Null unless it failed. */
  public static @Nullable String error(SystemCall call) {
    // What the return from a handler gives is the register of the code that was interrupted.
    if (call.exit() == null
        || !Errno.isError(call.exit().result())
        || SystemCallFacts.returnsFromHandler(call)) {
      return null;
    }
    long result = call.exit().result();
    return Objects.requireNonNullElse(Errno.name(result), Long.toString(-result));
  }

  private RecordedCall decoded(SystemCall call) {
    long entered = Math.max(call.time(), recording.firstTime());
    return new RecordedCall(
        call,
        (address, size, after) ->
            recording
                .memory()
                .read(call.thread().space(), address, size, after ? call.endTime() + 1 : entered));
  }

  private static RecordedCall decoded(SystemCall call, GuestReader memory) {
    return new RecordedCall(
        call,
        (address, size, _) -> {
          byte[] bytes = memory.read(address, size);
          BitSet known = new BitSet();
          known.set(0, bytes.length);
          return new MemoryBytes(Arrays.copyOf(bytes, size), known);
        });
  }
}
