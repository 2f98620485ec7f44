package dev.copal.rerun.diverge;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.base.syscalls.Syscall;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.Program;
import dev.copal.program.io.Buffers;
import java.util.Arrays;
import java.util.List;

/** Says whether a thread that has left the recorded path asks the kernel for what it did then. */
final class Requests {
  private final Program program;
  private final FreeRunning running;

  Requests(Program program, FreeRunning running) {
    this.program = program;
    this.running = running;
  }

  /** If so, what the kernel did for the recorded call is right for the new one. */
  boolean areAlike(SystemCall made, SystemCall recorded) {
    if (made.entry().number() != recorded.entry().number()) {
      return false;
    }
    GuestReader now = running.memoryOf(made.thread());
    GuestReader then = memoryBefore(recorded);
    long result = recorded.exit() == null ? 0 : recorded.exit().result();
    return running.textOf(made).equals(textOf(recorded))
        && written(made, result, now).equals(written(recorded, result, then))
        && (Buffers.destination(made) < 0
            || sent(made, result, now).equals(sent(recorded, result, then)));
  }

  /** Likewise without its result, and so without what it filled in. */
  String textOf(SystemCall recorded) {
    return FreeRunning.textOf(recorded, memoryBefore(recorded));
  }

  /** Whether a thread can go on as recorded without having made a call. */
  boolean canBeLeftOut(SystemCall recorded) {
    return recorded.exit() != null
        && (Improviser.managesMemory(recorded.entry())
            || recorded.entry().number() == Syscall.FUTEX
            || recorded.entry().number() == Syscall.SCHED_YIELD
            || running.printer.streamOf(recorded) != null);
  }

  private GuestReader memoryBefore(SystemCall recorded) {
    return (address, length) -> {
      MemoryBytes found =
          program
              .recording()
              .memory()
              .read(recorded.thread().space(), address, length, recorded.time());
      return Arrays.copyOf(found.bytes(), found.knownPrefix());
    };
  }

  private static List<ByteRange> written(SystemCall call, long result, GuestReader memory) {
    return SyscallTable.enter(call.entry().number(), call.entry().arguments(), memory)
        .exit(result, memory)
        .ranges();
  }

  private static List<ByteString> sent(SystemCall call, long result, GuestReader memory) {
    return Buffers.in(memory).of(call, Math.max(0, result)).stream()
        .map(piece -> ByteString.of(memory.read(piece.address(), piece.size())))
        .toList();
  }
}
