package dev.copal.rerun;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.CallSignature;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.base.syscalls.Syscall;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.dbt.DirectedThread;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.io.Buffers;
import dev.copal.program.io.Write;
import dev.copal.program.syscalls.SyscallTexts;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A system call of either run, with its caller's memory as the call is made. */
public record Request(SystemCall call, GuestReader memory) {
  private static final int FIRST_PIECE = 64;
  private static final int LONGEST_STRING = 1 << 17;
  private static final int MOST_MESSAGES = 1024;
  private static final int MMSGHDR_BYTES = 64;
  private static final int MOST_BYTES = 0x7fff_f000;

  /** Those of a thread that is at a {@code syscall} instruction. */
  public static long[] argumentsIn(long[] registers) {
    return IntStream.of(
            Register.RDI, Register.RSI, Register.RDX, Register.R10, Register.R8, Register.R9)
        .mapToLong(slot -> registers[slot])
        .toArray();
  }

  public static Request live(DirectedThread thread, Change.SyscallEntry entry) {
    return new Request(
        new SystemCall(0, Recording.NEVER, thread.identity(), thread.pc(), entry, null), thread);
  }

  public static Request recorded(Recording recording, SystemCall call) {
    return new Request(call, memoryAt(recording, call.thread().space(), call.time()));
  }

  /** Recorded memory, which ends where the trace does not know it. */
  public static GuestReader memoryAt(Recording recording, int space, long time) {
    return (address, length) -> {
      if (address <= 0 || length <= 0) {
        return new byte[0];
      }
      MemoryBytes found = recording.memory().read(space, address, length, time);
      return Arrays.copyOf(found.bytes(), Math.min(length, found.knownPrefix()));
    };
  }

  /** Little-endian, with zeros where memory ends. */
  public static ByteBuffer structure(GuestReader memory, long address, int size) {
    return ByteBuffer.wrap(Arrays.copyOf(memory.read(address, size), size))
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  public static ByteString string(GuestReader memory, long address) {
    for (int size = FIRST_PIECE; ; size *= 4) {
      ByteString piece = ByteString.of(memory.read(address, size));
      int end = piece.indexOf(0, 0);
      if (end >= 0 || piece.size() < size || size >= LONGEST_STRING) {
        return end >= 0 ? piece.slice(0, end) : piece;
      }
    }
  }

  /** The strings of an array that ends with a null pointer. */
  public static List<ByteString> strings(GuestReader memory, long address) {
    List<ByteString> strings = new ArrayList<>();
    for (long at = address; ; at += Long.BYTES) {
      long pointer = structure(memory, at, Long.BYTES).getLong();
      if (pointer == 0) {
        return strings;
      }
      strings.add(string(memory, pointer));
    }
  }

  public int number() {
    return (int) call.entry().number();
  }

  public String name() {
    return call.entry().name();
  }

  public long[] arguments() {
    return call.entry().arguments();
  }

  public long argument(int position) {
    return arguments()[position];
  }

  public int integer(int position) {
    return (int) argument(position);
  }

  /** Of a recorded call that returned. */
  public long result() {
    return Objects.requireNonNull(call.exit()).result();
  }

  public ByteBuffer structure(long address, int size) {
    return structure(memory, address, size);
  }

  public @Nullable CallSignature signature() {
    return SyscallTable.signature(name(), arguments());
  }

  /** The addresses of its {@code struct msghdr}s. */
  public List<Long> messages() {
    int count =
        switch (Buffers.layoutOf(call)) {
          case MESSAGE -> 1;
          case MESSAGES -> Math.clamp(integer(2), 0, MOST_MESSAGES);
          default -> 0;
        };
    return IntStream.range(0, count).mapToObj(i -> argument(1) + (long) i * MMSGHDR_BYTES).toList();
  }

  /** The buffers that it sends, or offers to be filled. */
  public List<Write.Piece> buffers() {
    Buffers buffers = Buffers.in(memory);
    return switch (Buffers.layoutOf(call)) {
      case ONE_BUFFER -> buffers.of(call, Math.clamp(argument(2), 0, MOST_BYTES));
      case MESSAGES ->
          messages().stream().flatMap(header -> asOneMessage(header).buffers().stream()).toList();
      default -> buffers.of(call, MOST_BYTES);
    };
  }

  public long size() {
    return buffers().stream().mapToLong(Write.Piece::size).sum();
  }

  /** The first bytes that it sends. */
  public ByteString sent(long most) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (Write.Piece piece : buffers()) {
      all.writeBytes(memory.read(piece.address(), Math.clamp(most - all.size(), 0, piece.size())));
    }
    return ByteString.of(all.toByteArray());
  }

  /** The same call before it has returned. */
  public SystemCall unanswered() {
    return new SystemCall(
        call.time(), Recording.NEVER, call.thread(), call.pc(), call.entry(), null);
  }

  /** As strace prints it. */
  public String text() {
    return SyscallTexts.text(unanswered(), memory).replaceFirst(" = \\?$", "");
  }

  private Request asOneMessage(long header) {
    var entry =
        new Change.SyscallEntry(
            Syscall.SENDMSG, "sendmsg", new long[] {argument(0), header, 0, 0, 0, 0});
    return new Request(
        new SystemCall(call.time(), call.endTime(), call.thread(), call.pc(), entry, null), memory);
  }
}
