package dev.copal.rerun.diverge;

import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.Syscall;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.index.lookup.SystemCall;
import dev.copal.program.Program;
import dev.copal.program.io.Buffers;
import dev.copal.rerun.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Says whether a thread that has left the recorded path asks the kernel for what it did then. */
final class Requests {
  /** How much is compared of a structure whose size is not known. */
  private static final int OPAQUE_BYTES = 64;

  private static final Set<Integer> WITH_OPAQUE_INPUT =
      Set.of(Syscall.IOCTL, Syscall.FCNTL, Syscall.PRCTL, Syscall.SETSOCKOPT);

  /** How many recorded calls may be left out to get to the one that is made. */
  private static final int MOST_LEFT_OUT = 256;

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
    Request now = running.requestOf(made);
    Request then = Request.recorded(program.recording(), recorded);
    long result = recorded.exit() == null ? 0 : then.result();
    List<ByteRange> written = written(now, result);
    return now.text().equals(then.text())
        && written.equals(written(then, result))
        && unprinted(now, written).equals(unprinted(then, written))
        && (Buffers.destination(made) < 0
            || now.sent(Math.max(0, result)).equals(then.sent(Math.max(0, result))));
  }

  /** Whether a thread makes a call that it did later, after only some that can be left out. */
  boolean comesLater(SystemCall made, SystemCall recorded) {
    boolean[] reachable = {true};
    return program
        .recording()
        .systemCalls()
        .enteredAfter(recorded.time())
        .filter(call -> call.thread().equals(recorded.thread()))
        .limit(MOST_LEFT_OUT)
        .takeWhile(_ -> reachable[0])
        .anyMatch(
            call -> {
              reachable[0] = canBeLeftOut(call);
              return areAlike(made, call);
            });
  }

  /** As strace shows it, but for its result and what it filled in. */
  String textOf(SystemCall recorded) {
    return Request.recorded(program.recording(), recorded).text();
  }

  /** Whether a thread can go on as recorded without having made a call. */
  boolean canBeLeftOut(SystemCall recorded) {
    return recorded.exit() != null
        && (Improviser.managesMemory(recorded.entry())
            || recorded.entry().number() == Syscall.FUTEX
            || recorded.entry().number() == Syscall.SCHED_YIELD
            || prints(recorded));
  }

  boolean prints(SystemCall call) {
    return running.printer.streamOf(call) != null;
  }

  private static List<ByteRange> written(Request request, long result) {
    return SyscallTable.enter(request.number(), request.arguments(), request.memory())
        .exit(result, request.memory())
        .ranges();
  }

  /** What a call reads that its text cuts short, or shows only as an address. */
  private static List<Object> unprinted(Request request, List<ByteRange> written) {
    List<Object> inputs = new ArrayList<>();
    if (request.number() == Syscall.EXECVE || request.number() == Syscall.EXECVEAT) {
      int first = request.number() == Syscall.EXECVE ? 1 : 2;
      inputs.add(Request.strings(request.memory(), request.argument(first)));
      inputs.add(Request.strings(request.memory(), request.argument(first + 1)));
    } else if (WITH_OPAQUE_INPUT.contains(request.number())) {
      long address =
          request.argument(
              request.number() == Syscall.SETSOCKOPT
                  ? 3
                  : request.number() == Syscall.PRCTL ? 1 : 2);
      if (written.isEmpty() && request.text().contains("0x" + Long.toHexString(address))) {
        inputs.add(request.structure(address, OPAQUE_BYTES));
      }
    }
    return inputs;
  }
}
