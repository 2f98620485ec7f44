package dev.copal.rerun.diverge;

import static dev.copal.base.linux.Mman.MADV_DONTNEED;
import static dev.copal.base.linux.Mman.MAP_ANONYMOUS;
import static dev.copal.base.linux.Mman.MAP_FIXED;
import static dev.copal.base.linux.Mman.MAP_PRIVATE;
import static dev.copal.base.linux.Mman.MAP_TYPE;
import static dev.copal.trace.model.Mapping.pages;

import dev.copal.base.linux.Errno;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Futex;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.Sandbox;
import dev.copal.index.lookup.SystemCall;
import dev.copal.program.io.StandardStream;
import dev.copal.rerun.follow.Printer;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MappingTable;
import dev.copal.trace.model.MemoryObject;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the kernel where the recording has no answer. It knows only calls that need nothing
 * from the world: printing, anonymous memory, a thread's own ids, and the ends of a process.
 */
final class Improviser {
  /** What becomes of a call. */
  sealed interface Answer {}

  record Returns(long result, List<Change> changes) implements Answer {}

  record Exits(int exitCode) implements Answer {}

  /** The process sends itself a signal. */
  record Raises(int signal) implements Answer {}

  private static final int PROTECTIONS = Mapping.READ | Mapping.WRITE | Mapping.EXECUTE;
  private static final int EXIT_STATUS = 0xff;
  private static final String HEAP = "[heap]";

  /** Far from where the kernel puts mappings, so that recorded ones still fit. */
  private static final long FIRST_ADDRESS = 0x6800_0000_0000L;

  private static final long LARGEST_MAPPING = 1L << 36;

  private final Sandbox sandbox;
  private final Printer printer;
  private final SplittableRandom random = new SplittableRandom(0);
  private long nextAddress = FIRST_ADDRESS;

  Improviser(Sandbox sandbox, Printer printer) {
    this.sandbox = sandbox;
    this.printer = printer;
  }

  static boolean managesMemory(Change.SyscallEntry call) {
    return switch ((int) call.number()) {
      case Syscall.MMAP ->
          (call.arguments()[3] & (MAP_ANONYMOUS | MAP_TYPE)) == (MAP_ANONYMOUS | MAP_PRIVATE);
      case Syscall.BRK, Syscall.MUNMAP, Syscall.MPROTECT, Syscall.MREMAP, Syscall.MADVISE -> true;
      default -> false;
    };
  }

  /** Null if it has no answer. The call's time is one of the recording, for its descriptors. */
  @Nullable Answer answer(SystemCall call) {
    GuestThread thread = call.thread();
    long[] arguments = call.entry().arguments();
    if (managesMemory(call.entry())) {
      return memory(thread.space(), (int) call.entry().number(), arguments);
    } else if (printer.streamOf(call) != null) {
      return switch ((int) call.entry().number()) {
        case Syscall.WRITE ->
            returns(printer.print(call, Math.min(arguments[2], Printer.MOST_BYTES)));
        case Syscall.WRITEV -> returns(printer.print(call, Printer.MOST_BYTES));
        default -> null;
      };
    }
    return switch ((int) call.entry().number()) {
      case Syscall.GETPID -> returns(thread.pid());
      case Syscall.GETTID -> returns(thread.tid());
      case Syscall.SCHED_YIELD, Syscall.NANOSLEEP, Syscall.CLOCK_NANOSLEEP -> returns(0);
      case Syscall.RT_SIGPROCMASK -> arguments[2] == 0 ? returns(0) : null;
      case Syscall.FUTEX -> futex(thread.space(), arguments);
      case Syscall.GETRANDOM -> randomBytes(arguments);
      // Before its first write, stdio asks what a stream is, and does without an answer.
      case Syscall.FSTAT, Syscall.NEWFSTATAT, Syscall.IOCTL ->
          isStream((int) arguments[0]) ? returns(Errno.ENOTTY) : null;
      case Syscall.EXIT_GROUP -> new Exits((int) arguments[0] & EXIT_STATUS);
      case Syscall.KILL -> raises(arguments[0] == thread.pid(), arguments[1]);
      case Syscall.TKILL -> raises(arguments[0] == thread.tid(), arguments[1]);
      case Syscall.TGKILL -> raises(arguments[1] == thread.tid(), arguments[2]);
      default -> null;
    };
  }

  /** Whether it would answer a call with a result. This prints nothing. */
  boolean lets(SystemCall call) {
    return printer.streamOf(call) != null
        ? call.entry().number() == Syscall.WRITE || call.entry().number() == Syscall.WRITEV
        : answer(call) instanceof Returns;
  }

  private static boolean isStream(int descriptor) {
    return Stream.of(StandardStream.values()).anyMatch(each -> each.descriptor() == descriptor);
  }

  private static @Nullable Answer raises(boolean atItself, long signal) {
    return atItself && (int) signal > 0 && (int) signal <= Signals.LAST
        ? new Raises((int) signal)
        : null;
  }

  private @Nullable Answer futex(int space, long[] arguments) {
    if (Futex.onlyWakes(arguments)) {
      return returns(0);
    }
    byte[] word = sandbox.read(space, arguments[0], Integer.BYTES);
    return Futex.waits(arguments)
            && word.length == Integer.BYTES
            && ByteBuffer.wrap(word).order(ByteOrder.LITTLE_ENDIAN).getInt() != (int) arguments[2]
        ? returns(Errno.EAGAIN)
        : null;
  }

  private Answer randomBytes(long[] arguments) {
    byte[] bytes = new byte[Math.clamp(arguments[1], 0, Printer.MOST_BYTES)];
    random.nextBytes(bytes);
    return returns(bytes.length, new Change.MemoryWrite(arguments[0], bytes));
  }

  private Answer memory(int space, int number, long[] arguments) {
    MappingTable mappings = sandbox.mappings(space);
    long start = arguments[0];
    long length = pages(arguments[1]);
    long end = start + length;
    if (number == Syscall.BRK) {
      return moveBreak(mappings, start);
    } else if (number == Syscall.MREMAP || length < 0 || length > LARGEST_MAPPING) {
      // A C library then copies the block.
      return returns(Errno.ENOMEM);
    } else if (length == 0 || (start != pages(start) && number != Syscall.MMAP)) {
      return returns(Errno.EINVAL);
    }
    int protection = (int) arguments[2] & PROTECTIONS;
    return switch (number) {
      case Syscall.MMAP -> {
        long at = (arguments[3] & MAP_FIXED) != 0 ? pages(start) : freeAddress(mappings, length);
        yield returns(at, anonymous(at, at + length, protection, ""));
      }
      case Syscall.MUNMAP -> returns(0, new Change.Unmapped(start, end));
      case Syscall.MPROTECT -> returns(0, new Change.Protected(start, end, protection));
      default ->
          arguments[2] == MADV_DONTNEED ? returns(0, new Change.Discarded(start, end)) : returns(0);
    };
  }

  /** Without a heap it fails, and a C library turns to mmap. */
  private static Answer moveBreak(MappingTable mappings, long wanted) {
    List<Mapping> heap = mappings.all().stream().filter(each -> each.name().equals(HEAP)).toList();
    if (heap.isEmpty()) {
      return returns(0);
    }
    long now = heap.getLast().end();
    long end = pages(wanted);
    if (end < heap.getFirst().start()
        || end - now > LARGEST_MAPPING
        || !mappings.within(now, end).isEmpty()) {
      return returns(now);
    } else if (end == now) {
      return returns(wanted);
    }
    return returns(
        wanted,
        end < now
            ? new Change.Unmapped(end, now)
            : anonymous(now, end, Mapping.READ | Mapping.WRITE, HEAP));
  }

  private long freeAddress(MappingTable mappings, long length) {
    List<Mapping> inTheWay = mappings.within(nextAddress, nextAddress + length);
    while (!inTheWay.isEmpty()) {
      nextAddress = inTheWay.getLast().end();
      inTheWay = mappings.within(nextAddress, nextAddress + length);
    }
    nextAddress += length;
    return nextAddress - length;
  }

  private static Change anonymous(long start, long end, int protection, String name) {
    return new Change.Mapped(
        new Mapping(start, end, protection, false, MemoryObject.NONE, 0, name));
  }

  private static Answer returns(long result, Change... changes) {
    return new Returns(result, List.of(changes));
  }
}
