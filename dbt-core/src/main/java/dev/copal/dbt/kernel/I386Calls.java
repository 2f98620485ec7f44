package dev.copal.dbt.kernel;

import dev.copal.base.syscalls.PendingCall;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Prctl;
import dev.copal.dbt.linux.Registers;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * System calls that a 64-bit program makes by {@code int 0x80}, which has the numbers, registers
 * and structures of i386. The resource {@code i386.txt} says which x86-64 call each is handled as.
 */
public final class I386Calls {
  private enum Likeness {
    /** It means the same as its equivalent. */
    SAME,
    /** It does what its equivalent does, but some argument is laid out differently. */
    ALIKE,
    /** It has no equivalent, and only writes memory. */
    OTHER,
    /** It changes what we keep track of, in a way that we do not follow. */
    UNSUPPORTED
  }

  private record I386Row(String name, Likeness likeness, int equivalent) {}

  private static final int NO_EQUIVALENT = -1;
  private static final int ARGUMENTS = 6;

  private static final byte[] INSTRUCTION = {(byte) 0xcd, (byte) 0x80};

  private static final Map<Integer, I386Row> ROWS = read();

  private I386Calls() {}

  /** Whether the call that returns to an address was made by this interface. */
  public static boolean returnsTo(long pc, GuestMemory memory) {
    return Arrays.equals(memory.read(pc - INSTRUCTION.length, INSTRUCTION.length), INSTRUCTION);
  }

  /** The number of the x86-64 call that does the same, or -1. */
  static int equivalent(int number) {
    return row(number).equivalent();
  }

  /** The call that a thread is about to make. Throws if it cannot be recorded. */
  static GuestSyscall entered(Task task) {
    long number = task.registers().get(Register.RAX);
    I386Row row = row((int) number);
    long option = task.registers().i386Arguments()[0];
    boolean sandboxes = option == Prctl.SET_SECCOMP || option == Prctl.SET_SYSCALL_USER_DISPATCH;
    if (row.likeness() == Likeness.UNSUPPORTED || (row.name().equals("prctl") && sandboxes)) {
      throw new RecordingFailure(
          "cannot record the 32-bit system call %s at 0x%x".formatted(row.name(), task.pc()));
    }
    return call(
        task.pc(), number, task.registers(), task.space().memory, () -> LowMemory.before(task));
  }

  /** A call that a thread was in when the window opened. */
  public static GuestSyscall underWay(
      long pc, long number, Registers registers, GuestMemory memory) {
    return call(pc, number, registers, memory, () -> LowMemory.UNKNOWN);
  }

  private static GuestSyscall call(
      long pc,
      long number,
      Registers registers,
      GuestMemory memory,
      Supplier<PendingCall> otherwise) {
    I386Row row = row((int) number);
    long[] given = registers.i386Arguments();
    long[] arguments = converted(row.name(), given, memory);
    // Whoever reads the trace takes a call of an x86-64 name to have x86-64's structures.
    String name =
        row.likeness() == Likeness.SAME
            ? SyscallTable.name(row.equivalent())
            : SyscallTable.I386_PREFIX + row.name();
    PendingCall effects =
        row.equivalent() == NO_EQUIVALENT
            ? otherwise.get()
            : SyscallTable.enter(row.equivalent(), arguments, memory);
    return new GuestSyscall(
        pc, new Change.SyscallEntry(number, name, given), row.equivalent(), arguments, effects);
  }

  private static long[] converted(String name, long[] a, GuestMemory memory) {
    return switch (name) {
      case "mmap" -> {
        ByteBuffer block = memory.padded(a[0], ARGUMENTS * Integer.BYTES);
        yield IntStream.range(0, ARGUMENTS)
            .mapToLong(_ -> Integer.toUnsignedLong(block.getInt()))
            .toArray();
      }
      case "mmap2" -> new long[] {a[0], a[1], a[2], a[3], a[4], a[5] * Mapping.PAGE_SIZE};
      case "clone" -> new long[] {a[0], a[1], a[2], a[4], a[3], a[5]};
      case "pread64", "pwrite64", "pwritev", "pwritev2" ->
          new long[] {a[0], a[1], a[2], joined(a[3], a[4]), 0, a[5]};
      case "fallocate" -> new long[] {a[0], a[1], joined(a[2], a[3]), joined(a[4], a[5]), 0, 0};
      case "truncate64", "ftruncate64" -> new long[] {a[0], joined(a[1], a[2]), 0, 0, 0, 0};
      default -> a;
    };
  }

  private static long joined(long low, long high) {
    return high << Integer.SIZE | low;
  }

  private static I386Row row(int number) {
    I386Row row = ROWS.get(number);
    return row != null ? row : new I386Row("syscall_" + number, Likeness.OTHER, NO_EQUIVALENT);
  }

  private static Map<Integer, I386Row> read() {
    try (InputStream table =
        Objects.requireNonNull(I386Calls.class.getResourceAsStream("i386.txt"))) {
      return new String(table.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> !line.startsWith("#"))
          .map(line -> line.split(" ", -1))
          .collect(Collectors.toMap(fields -> Integer.valueOf(fields[0]), I386Calls::parse));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static I386Row parse(String[] fields) {
    String name = fields[1];
    Likeness likeness = Likeness.valueOf(fields[2].toUpperCase(Locale.ROOT));
    boolean hasEquivalent = likeness == Likeness.SAME || likeness == Likeness.ALIKE;
    int equivalent =
        hasEquivalent ? SyscallTable.number(fields.length > 3 ? fields[3] : name) : NO_EQUIVALENT;
    if (hasEquivalent && equivalent < 0) {
      throw new IllegalStateException("i386.txt gives " + name + " an unknown equivalent");
    }
    return new I386Row(name, likeness, equivalent);
  }
}
