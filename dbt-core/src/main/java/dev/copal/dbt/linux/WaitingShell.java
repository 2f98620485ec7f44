package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * A shell that is started only for the tracer to take it over and make it exec the guest. It waits
 * on a pipe that only this process can write to, so if we die before it is traced, it exits. Once
 * it is traced, the kernel kills it with its tracer.
 */
public final class WaitingShell implements AutoCloseable {
  public static final String PATH = "/bin/sh";

  private static final int O_CLOEXEC = 0x80000;
  private static final int F_SETFD = 2;

  private final int pid;
  private final int[] pipe;

  public WaitingShell() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment ends = arena.allocate(JAVA_INT, 2);
      long result = Libc.syscall(Syscall.PIPE2, ends.address(), O_CLOEXEC);
      pipe = result < 0 ? new int[0] : ends.toArray(JAVA_INT);
      pid = result < 0 ? (int) result : spawn(pipe[0]);
    }
  }

  /** Or a negative errno, if it could not be started. */
  public int pid() {
    return pid;
  }

  /** Makes it send itself SIGSTOP, with its descriptors as they were and the pipe's besides. */
  public void proceed() {
    try (Arena arena = Arena.ofConfined()) {
      Libc.syscall(Syscall.WRITE, pipe[1], arena.allocateFrom("\n").address(), 1, 0);
    }
  }

  @Override
  public void close() {
    for (int end : pipe) {
      Libc.syscall(Syscall.CLOSE, end, 0);
    }
  }

  /** The pipe goes by its path, because dash knows no descriptor above 9. */
  private static int spawn(int input) {
    Libc.syscall(Syscall.FCNTL, input, F_SETFD, 0, 0);
    return Libc.spawn(
        List.of(PATH, "-c", "read line </proc/self/fd/" + input + " && kill -STOP $$"));
  }
}
