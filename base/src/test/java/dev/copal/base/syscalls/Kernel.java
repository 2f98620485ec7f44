package dev.copal.base.syscalls;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Real system calls from this JVM, with raw results. */
@SuppressWarnings("restricted")
final class Kernel {
  private static final int SIGPIPE = 13;
  private static final int STACK_SIZE = 64 * 1024;
  private static final Linker LINKER = Linker.nativeLinker();
  private static final long ERRNO =
      Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));
  private static final MethodHandle SYSCALL = function("syscall", 1);
  private static final MethodHandle CLONE = function("clone", 4);

  private Kernel() {}

  static long call(long number, long... arguments) {
    long[] padded = Arrays.copyOf(arguments, 6);
    return invoke(
        SYSCALL, number, padded[0], padded[1], padded[2], padded[3], padded[4], padded[5]);
  }

  /** Makes a call while this thread is sent a signal that the JVM handles and ignores. */
  static long callInterrupted(long number, long... arguments) throws InterruptedException {
    long process = call(Syscall.GETPID);
    long thread = call(Syscall.GETTID);
    CountDownLatch returned = new CountDownLatch(1);
    Thread sender =
        Thread.ofPlatform()
            .start(
                () -> {
                  try {
                    while (!returned.await(2, TimeUnit.MILLISECONDS)) {
                      call(Syscall.TGKILL, process, thread, SIGPIPE);
                    }
                  } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                  }
                });
    long result = call(number, arguments);
    returned.countDown();
    sender.join();
    return result;
  }

  /** Calls clone. The child cannot run Java: it sleeps in the C library and then exits. */
  static long cloneSleeper(long flags, long parentTid, long seconds) {
    long sleep = LINKER.defaultLookup().findOrThrow("sleep").address();
    try (Arena arena = Arena.ofConfined()) {
      long stackTop = arena.allocate(STACK_SIZE).address() + STACK_SIZE;
      return (int) invoke(CLONE, sleep, stackTop, flags, seconds, parentTid, 0, 0);
    }
  }

  private static long invoke(MethodHandle function, long... words) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
      long result = (long) function.invokeExact(state, words);
      return result == -1 ? -state.get(ValueLayout.JAVA_INT, ERRNO) : result;
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  private static MethodHandle function(String name, int fixedArguments) {
    MemoryLayout[] words = new MemoryLayout[7];
    Arrays.fill(words, ValueLayout.JAVA_LONG);
    return LINKER
        .downcallHandle(
            LINKER.defaultLookup().findOrThrow(name),
            FunctionDescriptor.of(ValueLayout.JAVA_LONG, words),
            Linker.Option.firstVariadicArg(fixedArguments),
            Linker.Option.captureCallState("errno"))
        .asSpreader(long[].class, words.length);
  }
}
