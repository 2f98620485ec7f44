package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;

/**
 * Gives {@code wait4} a time limit, which it lacks: another thread interrupts it by a signal.
 * Polling would slow every stop down. For the thread that makes it.
 */
final class Alarm implements AutoCloseable {
  /** A real-time signal that neither libc nor the JVM uses. */
  private static final int SIGNAL = 60;

  private static final int SIG_UNBLOCK = 1;
  private static final int LIBC_SIGACTION_BYTES = 152;

  /** A signal that comes just before the wait begins is lost, so it is repeated. */
  private static final long REPEAT_NANOS = 500_000;

  private static final long NEVER = Long.MAX_VALUE;

  private final long waiter = Libc.syscall(Syscall.GETTID, 0, 0);
  private final long origin = System.nanoTime();
  private final Thread ringer;

  // In nanoseconds from the origin.
  private volatile long due = NEVER;
  private volatile long ringerWakes = NEVER;

  private volatile boolean closed;

  Alarm() {
    try (Arena arena = Arena.ofConfined()) {
      // Any harmless function will do as the handler. What matters is that SA_RESTART is not set.
      MemorySegment action = arena.allocate(LIBC_SIGACTION_BYTES, Long.BYTES);
      action.set(JAVA_LONG, 0, Libc.function("getpid"));
      Libc.call(Libc.function("sigaction"), SIGNAL, action.address(), 0);
      long set = arena.allocateFrom(JAVA_LONG, Signals.bit(SIGNAL)).address();
      Libc.syscall(Syscall.RT_SIGPROCMASK, SIG_UNBLOCK, set, 0, Long.BYTES);
    }
    ringer = Thread.ofPlatform().daemon().name("alarm").start(this::ring);
  }

  /** This is cheap while the time is no earlier than the one last set. */
  void setIn(long nanos) {
    due = now() + nanos;
    if (due < ringerWakes - REPEAT_NANOS) {
      LockSupport.unpark(ringer);
    }
  }

  boolean isDue() {
    return now() >= due;
  }

  void cancel() {
    due = NEVER;
  }

  @Override
  public void close() {
    closed = true;
    LockSupport.unpark(ringer);
  }

  private void ring() {
    while (!closed) {
      ringerWakes = NEVER;
      long next = due;
      if (now() >= next) {
        Libc.syscall(Syscall.TGKILL, ProcessHandle.current().pid(), waiter, SIGNAL, 0);
        next = now() + REPEAT_NANOS;
      }
      ringerWakes = next;
      LockSupport.parkNanos(next - now());
    }
  }

  private long now() {
    return System.nanoTime() - origin;
  }
}
