package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;

/**
 * Every foreign call that the recorder makes. They all have the shape of libc's {@code syscall},
 * seven integers in and one out, because each further shape costs milliseconds to link.
 */
@SuppressWarnings("restricted")
public final class Libc {
  private static final Linker LINKER = Linker.nativeLinker();
  private static final MemoryLayout CALL_STATE = Linker.Option.captureStateLayout();
  private static final long ERRNO_AT =
      CALL_STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
  private static final MethodHandle CALL =
      LINKER.downcallHandle(
          FunctionDescriptor.of(
              JAVA_LONG, Collections.nCopies(7, JAVA_LONG).toArray(MemoryLayout[]::new)),
          Linker.Option.captureCallState("errno"));
  private static final MemorySegment SYSCALL = LINKER.defaultLookup().findOrThrow("syscall");
  private static final ThreadLocal<MemorySegment> STATE =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(CALL_STATE));

  private static final int PAGE = 4096;
  private static final int READ_WRITE = 3;
  private static final int READ_EXECUTE = 5;
  private static final int PRIVATE_ANONYMOUS = 0x22;

  private static volatile BitSet fatalCalls = new BitSet();

  private Libc() {}

  /** From now on these calls fail with EPERM: see {@link InheritedFilter}. */
  static void avoid(BitSet calls) {
    fatalCalls = calls;
  }

  /** Whether a seccomp filter would kill this process, or a child of it, for making a call. */
  public static boolean isFatal(int number) {
    return fatalCalls.get(number);
  }

  /** Makes a system call. Failure is a negative errno, as the kernel gives it. */
  public static long syscall(int number, long a, long b, long c, long d, long e, long f) {
    if (isFatal(number)) {
      return Errno.EPERM;
    }
    MemorySegment state = STATE.get();
    long result = invoke(SYSCALL, state, number, a, b, c, d, e, f);
    return result == -1 ? -state.get(JAVA_INT, ERRNO_AT) : result;
  }

  public static long syscall(int number, long a, long b, long c, long d) {
    return syscall(number, a, b, c, d, 0, 0);
  }

  public static long syscall(int number, long a, long b) {
    return syscall(number, a, b, 0, 0, 0, 0);
  }

  public static void kill(int pid, int signal) {
    syscall(Syscall.KILL, pid, signal);
  }

  /** Starts a program with an empty environment. Returns its pid, or a negative errno. */
  public static int spawn(List<String> arguments) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment vector = arena.allocate(ADDRESS, arguments.size() + 1L);
      for (int i = 0; i < arguments.size(); i++) {
        vector.setAtIndex(ADDRESS, i, arena.allocateFrom(arguments.get(i)));
      }
      MemorySegment pid = arena.allocate(JAVA_INT);
      MemorySegment function = LINKER.defaultLookup().findOrThrow("posix_spawn");
      long path = vector.get(JAVA_LONG, 0);
      long environment = arena.allocate(ADDRESS).address();
      int error =
          (int)
              invoke(
                  function,
                  STATE.get(),
                  pid.address(),
                  path,
                  0,
                  0,
                  vector.address(),
                  environment,
                  0);
      return error == 0 ? pid.get(JAVA_INT, 0) : -error;
    }
  }

  /** What libc says of an errno, which may be negative. */
  public static String describe(long errno) {
    String text =
        view(call(function("strerror"), Math.abs(errno), 0, 0), Long.MAX_VALUE).getString(0);
    return Character.toLowerCase(text.charAt(0)) + text.substring(1);
  }

  static long function(String name) {
    return LINKER.defaultLookup().findOrThrow(name).address();
  }

  /** Puts up to a page of machine code, given as hex bytes, where {@link #call} can run it. */
  static long mapCode(String hex) {
    long page = syscall(Syscall.MMAP, 0, PAGE, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0);
    byte[] code = HexFormat.ofDelimiter(" ").parseHex(hex);
    MemorySegment.copy(code, 0, view(page, PAGE), JAVA_BYTE, 0, code.length);
    syscall(Syscall.MPROTECT, page, PAGE, READ_EXECUTE, 0);
    return page;
  }

  static void unmapCode(long page) {
    syscall(Syscall.MUNMAP, page, PAGE);
  }

  /** Calls machine code of this process. */
  static long call(long function, long a, long b, long c) {
    return invoke(MemorySegment.ofAddress(function), STATE.get(), a, b, c, 0, 0, 0, 0);
  }

  static MemorySegment view(long address, long size) {
    return MemorySegment.ofAddress(address).reinterpret(size);
  }

  /** A path as a C string. */
  static MemorySegment path(Arena arena, ByteString path) {
    return arena.allocateFrom(JAVA_BYTE, Arrays.copyOf(path.toArray(), path.size() + 1));
  }

  private static long invoke(
      MemorySegment function,
      MemorySegment state,
      long a,
      long b,
      long c,
      long d,
      long e,
      long f,
      long g) {
    try {
      return (long) CALL.invokeExact(function, state, a, b, c, d, e, f, g);
    } catch (RuntimeException | Error unchecked) {
      throw unchecked;
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
  }
}
