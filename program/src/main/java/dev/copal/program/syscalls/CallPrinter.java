package dev.copal.program.syscalls;

import static dev.copal.program.syscalls.Literals.hex;
import static dev.copal.program.syscalls.Literals.named;
import static dev.copal.program.syscalls.Literals.pointer;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.ArgumentKind;
import dev.copal.base.syscalls.CallSignature;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.trace.model.Change;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;
import java.util.StringJoiner;

/** Prints one system call, handing each argument to what knows its kind. */
final class CallPrinter {
  private static final int AT_FDCWD = -100;
  private static final int MOST_VARIABLES = 1 << 16;

  private final RecordedCall call;

  CallPrinter(RecordedCall call) {
    this.call = call;
  }

  String text() {
    Change.SyscallEntry entry = call.call().entry();
    CallSignature signature = SyscallTable.signature(entry.name(), entry.arguments());
    StringJoiner text = new StringJoiner(", ", entry.name() + "(", ") = ");
    if (signature == null) {
      Arrays.stream(entry.arguments()).forEach(argument -> text.add(hex(argument)));
      return text + result(ArgumentKind.LONG);
    }
    for (int position = 0; position < signature.parameters().size(); position++) {
      CallSignature.Parameter parameter = signature.parameters().get(position);
      if (parameter.kind() != ArgumentKind.UNUSED) {
        text.add(argument(parameter, position));
      }
    }
    return text + result(signature.result());
  }

  private String result(ArgumentKind kind) {
    long result = call.result();
    if (call.call().exit() == null) {
      return "?";
    } else if (!call.succeeded()) {
      String name = Errno.name(result);
      return name == null
          ? "-1 (errno " + -result + ")"
          : "-1 " + name + " (" + Errno.message(result) + ")";
    }
    return switch (kind) {
      case HEX -> hex(result);
      case MODE -> Literals.mode(result);
      case DESCRIPTOR_FLAGS ->
          result == 0 ? "0" : hex(result) + " (flags " + named("FD", (int) result) + ")";
      case OPEN_FLAGS -> hex(result) + " (flags " + named("OPEN", (int) result) + ")";
      case POLLED -> result + (result == 0 ? " (Timeout)" : WaitStructures.readyPolled(call));
      case SELECTED -> result + (result == 0 ? " (Timeout)" : WaitStructures.readySelected(call));
      default -> Long.toString(result);
    };
  }

  String argument(CallSignature.Parameter parameter, int position) {
    long value = call.argument(position);
    boolean after = parameter.filled();
    if (after && !call.succeeded()) {
      return pointer(value);
    }
    long next =
        position + 1 < call.call().entry().arguments().length ? call.argument(position + 1) : 0;
    return switch (parameter.kind()) {
      case INT -> Integer.toString((int) value);
      case UNSIGNED -> Integer.toUnsignedString((int) value);
      case LONG -> Long.toString(value);
      case SIZE -> Long.toUnsignedString(value);
      case HEX, UNUSED, DESCRIPTOR_FLAGS, OPEN_FLAGS -> hex(value);
      case POINTER -> pointer(value);
      case NAMED ->
          Objects.requireNonNull(parameter.names()).text(Integer.toUnsignedLong((int) value));
      case MODE -> Literals.mode(value);
      case FILE_MODE -> Literals.fileMode(value);
      case DIRECTORY -> (int) value == AT_FDCWD ? "AT_FDCWD" : Integer.toString((int) value);
      case SIGNAL -> Literals.signal((int) value);
      case PATH -> call.text(value, Literals.LONGEST_PATH - 1, after);
      case STRING -> call.text(value, Literals.MOST_SHOWN, after);
      case STRINGS -> strings(value);
      case ENVIRONMENT -> environment(value);
      case BYTES -> call.bytes(value, after ? stored(next) : next, after);
      case RANDOM_BYTES -> randomBytes(value);
      case IOVECS -> call.iovecs(value, next, after ? call.result() : Long.MAX_VALUE, after);
      case INT_POINTER ->
          call.structure(value, Integer.BYTES, after, bytes -> "[" + bytes.getInt() + "]");
      case INT_PAIR ->
          call.array(value, 2, Integer.BYTES, after, bytes -> Integer.toString(bytes.getInt()));
      case OFFSET -> call.structure(value, Long.BYTES, false, bytes -> "[" + bytes.getLong() + "]");
      case STAT -> FileStructures.stat(call, value);
      case STATX -> FileStructures.statx(call, value);
      case DIRECTORY_ENTRIES -> FileStructures.entries(call, value);
      case LOCK -> FileStructures.lock(call, value, after);
      case WINDOW_SIZE -> FileStructures.windowSize(call, value, after);
      case CLONE_REGISTERS -> CloneArguments.ofClone(call);
      case CLONE_ARGUMENTS -> CloneArguments.ofClone3(call, value);
      case WAIT_STATUS -> ProcessStructures.waitStatus(call, value);
      case LIMITS -> ProcessStructures.limits(call, value, after);
      case CPUS ->
          ProcessStructures.cpus(
              call, value, after ? call.result() : call.argument(position - 1), after);
      case SYSTEM_NAME -> ProcessStructures.systemName(call, value);
      case SIGNALS ->
          call.structure(value, Long.BYTES, after, bytes -> Literals.signals(bytes.getLong()));
      case SIGNAL_ACTION -> ProcessStructures.signalAction(call, value, after);
      case SIGNAL_STACK -> ProcessStructures.signalStack(call, value, after);
      case TIMESPEC -> WaitStructures.time(call, value, "nsec", after);
      case TIMEVAL -> WaitStructures.time(call, value, "usec", after);
      case TIME_LEFT -> WaitStructures.timeLeft(call, value);
      case TIMER_SPECS -> WaitStructures.timer(call, value, "nsec", after);
      case TIMER_VALUES -> WaitStructures.timer(call, value, "usec", after);
      case POLLED -> WaitStructures.polled(call);
      case SELECTED -> WaitStructures.selected(call, value);
      case EPOLL_EVENT -> WaitStructures.event(call, value);
      case EPOLL_EVENTS -> WaitStructures.events(call, value);
      case ADDRESS ->
          SocketStructures.address(
              call, value, after ? SocketStructures.filled(call, next) : (int) next, after);
      case OPTION ->
          SocketStructures.option(
              call, value, after ? SocketStructures.filled(call, next) : (int) next, after);
      case LENGTH -> SocketStructures.length(call, value);
      case MESSAGE -> SocketStructures.message(call, value, after);
    };
  }

  /** A call may return the size that it needed, and not how much it had room for. */
  private long stored(long room) {
    return room < 0 ? call.result() : Math.min(call.result(), room);
  }

  private String strings(long address) {
    long count = countPointers(address, Literals.MOST_SHOWN + 1);
    return count < 0
        ? pointer(address)
        : call.array(
            address,
            count,
            Long.BYTES,
            false,
            each -> call.text(each.getLong(), Literals.MOST_SHOWN, false));
  }

  private String environment(long address) {
    long count = countPointers(address, MOST_VARIABLES);
    return pointer(address)
        + (count < 0 || count == MOST_VARIABLES
            ? ""
            : " /* " + count + (count == 1 ? " var */" : " vars */"));
  }

  /** How many come before a null one, up to a limit; -1 if the trace lacks one. */
  private long countPointers(long address, int most) {
    for (long count = 0; count < most; count++) {
      ByteBuffer each = call.read(address + count * Long.BYTES, Long.BYTES, false);
      if (each == null || each.getLong() == 0) {
        return each == null ? -1 : count;
      }
    }
    return most;
  }

  private String randomBytes(long address) {
    int shown = Math.clamp(call.result(), 0, Literals.MOST_SHOWN);
    return call.structure(
        address,
        shown,
        true,
        bytes ->
            '"'
                + HexFormat.of().withPrefix("\\x").formatHex(RecordedCall.contents(bytes))
                + (shown < call.result() ? "\"..." : "\""));
  }
}
