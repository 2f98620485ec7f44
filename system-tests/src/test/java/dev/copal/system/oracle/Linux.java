package dev.copal.system.oracle;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.List;

/** The oracle's two foreign calls. */
final class Linux {
  static final int WAIT4 = 61;
  static final int KILL = 62;
  static final int PTRACE = 101;
  static final int SCHED_SETAFFINITY = 203;
  static final int SCHED_GETAFFINITY = 204;
  static final int GETCPU = 309;
  static final int PROCESS_VM_READV = 310;
  static final int PROCESS_VM_WRITEV = 311;

  static final int SIGILL = 4;
  static final int SIGTRAP = 5;
  static final int SIGBUS = 7;
  static final int SIGFPE = 8;
  static final int SIGKILL = 9;
  static final int SIGSEGV = 11;

  private static final MethodHandle SYSCALL =
      find(
          "syscall",
          FunctionDescriptor.of(
              JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG,
              JAVA_LONG),
          Linker.Option.firstVariadicArg(1));
  private static final MethodHandle POSIX_SPAWN =
      find(
          "posix_spawn",
          FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS));

  private Linux() {}

  /** Makes a system call with up to six arguments, and gives -1 if it fails. */
  static long attempt(int number, long... arguments) {
    long[] a = Arrays.copyOf(arguments, 6);
    try {
      return (long) SYSCALL.invokeExact((long) number, a[0], a[1], a[2], a[3], a[4], a[5]);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  static long call(int number, long... arguments) {
    long result = attempt(number, arguments);
    if (result == -1) {
      throw new IllegalStateException("system call " + number + " failed on " + arguments[0]);
    }
    return result;
  }

  /** Starts a child of this thread. {@link ProcessBuilder}'s reaper would steal its stops. */
  static int spawn(List<String> command, List<String> environment) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment pid = arena.allocate(JAVA_INT);
      MemorySegment none = MemorySegment.NULL;
      MemorySegment path = arena.allocateFrom(command.getFirst());
      MemorySegment argv = strings(arena, command);
      int error =
          (int) POSIX_SPAWN.invokeExact(pid, path, none, none, argv, strings(arena, environment));
      if (error != 0) {
        throw new IllegalStateException("errno " + error);
      }
      return pid.get(JAVA_INT, 0);
    } catch (Throwable e) {
      throw new IllegalStateException("cannot start " + command, e);
    }
  }

  private static MemorySegment strings(Arena arena, List<String> strings) {
    MemorySegment array = arena.allocate(ADDRESS, strings.size() + 1L);
    for (int i = 0; i < strings.size(); i++) {
      array.setAtIndex(ADDRESS, i, arena.allocateFrom(strings.get(i)));
    }
    return array;
  }

  private static MethodHandle find(String name, FunctionDescriptor type, Linker.Option... options) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type, options);
  }
}
