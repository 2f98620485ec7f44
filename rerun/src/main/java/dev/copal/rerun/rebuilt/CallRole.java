package dev.copal.rerun.rebuilt;

import static dev.copal.base.linux.Mman.MAP_ANONYMOUS;

import dev.copal.base.syscalls.Syscall;
import dev.copal.program.io.DescriptorLife;
import dev.copal.program.io.StandardStream;
import dev.copal.program.names.CodeAddress;
import dev.copal.rerun.Request;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a system call is treated. Whatever is not listed here is {@link #MATCHED}, and so never
 * reaches the kernel.
 */
enum CallRole {
  /** It manages only the caller's own memory or thread. It runs, and the recording has no say. */
  LOCAL,
  /** The dynamic loader reads a library. It runs, since the library may have been rebuilt too. */
  LOADING,
  /** It runs, as it sets the caller's own signal state. A signal's place is kept relative to it. */
  SIGNAL_STATE,
  /** A futex call or a yield. Which of those a thread makes depends on timing. */
  WAITING,
  /** It asks for what does not change, such as a pid, so it may be asked more or less often. */
  QUERY,
  CLOCK,
  /** A write to a file, a pipe or a terminal, which may be cut into other pieces than it was. */
  OUTPUT,
  /** It must be the thread's next recorded call. */
  MATCHED;

  private static final Pattern LOADER =
      Pattern.compile("(.*/)?ld-(linux[^/]*\\.so[^/]*|[\\d.]+\\.so)");
  private static final int TCGETS = 0x5401;
  private static final int TCGETS2 = 0x802c_542a;
  private static final int TIOCGWINSZ = 0x5413;
  private static final int AT_EMPTY_PATH = 0x1000;
  private static final int GRND_NONBLOCK = 1;

  /** What a role depends on besides the call. Each is asked only if it matters. */
  interface Circumstances {
    /** The path of the file whose code makes the call. */
    String module();

    /** Where an address lies, if that is in a file. */
    @Nullable CodeAddress place(long address);

    @Nullable DescriptorLife descriptor(int number);
  }

  static CallRole of(Request request, Circumstances caller) {
    if (loads(request.number()) && isLoader(caller.module())) {
      return LOADING;
    }
    return switch (request.number()) {
      case Syscall.MMAP -> (request.argument(3) & MAP_ANONYMOUS) != 0 ? LOCAL : MATCHED;
      case Syscall.BRK,
          Syscall.MUNMAP,
          Syscall.MPROTECT,
          Syscall.MREMAP,
          Syscall.MADVISE,
          Syscall.MSYNC,
          Syscall.MINCORE,
          Syscall.PKEY_ALLOC,
          Syscall.PKEY_FREE,
          Syscall.PKEY_MPROTECT,
          Syscall.ARCH_PRCTL,
          Syscall.SET_ROBUST_LIST,
          Syscall.RSEQ,
          Syscall.SIGALTSTACK ->
          LOCAL;
      case Syscall.RT_SIGACTION, Syscall.RT_SIGPROCMASK, Syscall.RT_SIGRETURN -> SIGNAL_STATE;
      case Syscall.FUTEX, Syscall.SCHED_YIELD -> WAITING;
      case Syscall.GETPID,
          Syscall.GETTID,
          Syscall.GETPPID,
          Syscall.GETUID,
          Syscall.GETEUID,
          Syscall.GETGID,
          Syscall.GETEGID,
          Syscall.GETCPU ->
          QUERY;
      case Syscall.GETRANDOM -> seedsAllocator(request, caller) ? QUERY : MATCHED;
      case Syscall.FSTAT, Syscall.NEWFSTATAT, Syscall.IOCTL ->
          choosesBuffering(request, caller) ? QUERY : MATCHED;
      case Syscall.CLOCK_GETTIME, Syscall.GETTIMEOFDAY, Syscall.TIME -> CLOCK;
      case Syscall.WRITE, Syscall.WRITEV -> {
        DescriptorLife life = caller.descriptor(request.integer(0));
        yield life == null || isSocket(life) ? MATCHED : OUTPUT;
      }
      default -> MATCHED;
    };
  }

  /** A socket that is the command's standard output does not count: nobody replies on it. */
  static boolean isSocket(DescriptorLife life) {
    return life.stream() == null && String.valueOf(life.path()).startsWith("socket:");
  }

  /** glibc's. That of musl is its libc too, so what it reads is answered like any other input. */
  static boolean isLoader(String path) {
    return LOADER.matcher(path).matches();
  }

  /** Whether a call asks about a descriptor that is no standard output, whose file may change. */
  static boolean asksAboutFile(Request query) {
    return (query.number() == Syscall.FSTAT || query.number() == Syscall.NEWFSTATAT)
        && !isStandardOutput(query.integer(0));
  }

  static boolean isStandardOutput(int descriptor) {
    return descriptor == StandardStream.STDOUT.descriptor()
        || descriptor == StandardStream.STDERR.descriptor();
  }

  private static boolean loads(int number) {
    return switch (number) {
      case Syscall.OPEN,
          Syscall.OPENAT,
          Syscall.READ,
          Syscall.PREAD64,
          Syscall.LSEEK,
          Syscall.CLOSE,
          Syscall.MMAP,
          Syscall.STAT,
          Syscall.FSTAT,
          Syscall.NEWFSTATAT,
          Syscall.ACCESS,
          Syscall.READLINK,
          Syscall.READLINKAT,
          Syscall.GETCWD,
          Syscall.UNAME ->
          true;
      default -> false;
    };
  }

  /** glibc draws a key at the first malloc, which an added printf can move or bring about. */
  private static boolean seedsAllocator(Request request, Circumstances caller) {
    boolean possible = request.argument(1) == Long.BYTES && request.integer(2) == GRND_NONBLOCK;
    String buffer = possible ? LockFunctions.nameOf(caller.place(request.argument(0))) : "";
    return buffer.startsWith("libc.so") || buffer.equals("tcache_key");
  }

  /** What stdio asks about a descriptor before it first uses that. */
  private static boolean choosesBuffering(Request request, Circumstances caller) {
    if (caller.descriptor(request.integer(0)) == null) {
      return false;
    }
    return switch (request.number()) {
      case Syscall.IOCTL ->
          isStandardOutput(request.integer(0))
              && Set.of(TCGETS, TCGETS2, TIOCGWINSZ).contains(request.integer(1));
      case Syscall.NEWFSTATAT ->
          request.integer(3) == AT_EMPTY_PATH
              && Request.string(request.memory(), request.argument(1)).isEmpty();
      default -> true;
    };
  }
}
