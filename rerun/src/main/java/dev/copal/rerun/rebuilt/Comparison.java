package dev.copal.rerun.rebuilt;

import dev.copal.base.syscalls.ArgumentKind;
import dev.copal.base.syscalls.BufferLayout;
import dev.copal.base.syscalls.CallSignature;
import dev.copal.base.syscalls.Syscall;
import dev.copal.program.io.Buffers;
import dev.copal.program.io.Write;
import dev.copal.program.syscalls.SyscallTexts;
import dev.copal.rerun.Request;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Decides whether the new run asks for the same as the recorded one did. Addresses do not count.
 */
final class Comparison {
  /** No address is this low, so a smaller argument is a number whatever the call. */
  private static final long LOWEST_ADDRESS = 1 << 16;

  private static final int TEMPORARY_LETTERS = 6;
  private static final int O_CREAT_EXCL = 0xc0;
  private static final int MSG_NAME_LENGTH_AT = 8;
  private static final int LARGEST_ADDRESS = 128;

  /** The recorded name of each temporary file that now has another. */
  private final Map<String, String> temporaries = new HashMap<>();

  private final Remarks remarks;

  Comparison(Remarks remarks) {
    this.remarks = remarks;
  }

  boolean matches(Request recorded, Request live) {
    if (!recorded.name().equals(live.name())) {
      return false;
    } else if (Lifetimes.clones(live.number())) {
      return Lifetimes.flagsOf(recorded) == Lifetimes.flagsOf(live);
    }
    CallSignature signature = recorded.signature();
    if (signature == null) {
      return !isNumber(recorded.argument(0)) || recorded.argument(0) == live.argument(0);
    } else if (!signature.equals(live.signature())) {
      return false;
    }
    for (int position = 0; position < signature.parameters().size(); position++) {
      if (!matches(recorded, live, signature.parameters(), position)) {
        return false;
      }
    }
    return Buffers.layoutOf(live.call()) == BufferLayout.ONE_BUFFER
        || (sizes(recorded).equals(sizes(live)) && recipients(recorded).equals(recipients(live)));
  }

  private boolean matches(
      Request recorded, Request live, List<CallSignature.Parameter> parameters, int position) {
    long was = recorded.argument(position);
    long is = live.argument(position);
    CallSignature.Parameter parameter = parameters.get(position);
    if (parameter.filled()) {
      return (was == 0) == (is == 0);
    }
    return switch (parameter.kind()) {
      case UNUSED, ENVIRONMENT -> true;
      case INT, UNSIGNED, NAMED, MODE, FILE_MODE, DIRECTORY, SIGNAL -> (int) was == (int) is;
      case LONG -> was == is;
      case SIZE ->
          was == is
              || (position > 0 && hadRoomToSpare(recorded, parameters.get(position - 1), was, is));
      // Many commands of ioctl, fcntl and prctl take a pointer there, or nothing.
      case HEX ->
          was == is || Set.of(Syscall.IOCTL, Syscall.FCNTL, Syscall.PRCTL).contains(live.number());
      case POINTER -> (was == 0) == (is == 0) || live.number() == Syscall.MMAP;
      case BYTES, IOVECS, MESSAGE, TIME_LEFT -> true;
      case EPOLL_EVENT ->
          recorded.structure(was, Integer.BYTES).equals(live.structure(is, Integer.BYTES));
      case STRINGS ->
          renamed(Request.strings(live.memory(), is).toString())
              .equals(Request.strings(recorded.memory(), was).toString());
      case PATH -> isSamePath(live, textOf(recorded, position), renamed(textOf(live, position)));
      default -> textOf(recorded, position).equals(textOf(live, position));
    };
  }

  /**
   * A read that did not fill its buffer would have given the same for any that holds its result.
   */
  private static boolean hadRoomToSpare(
      Request recorded, CallSignature.Parameter buffer, long was, long is) {
    return buffer.filled()
        && buffer.kind() == ArgumentKind.BYTES
        && recorded.call().exit() != null
        && recorded.result() < was
        && recorded.result() <= is
        && is > 0;
  }

  /** glibc draws the letters of a temporary name from a stack address, which a rebuild moves. */
  private boolean isSamePath(Request live, String was, String is) {
    if (was.equals(is)) {
      return true;
    } else if (was.length() != is.length() || !createsAfresh(live)) {
      return false;
    }
    int first = Arrays.mismatch(was.toCharArray(), is.toCharArray());
    int end = Math.min(first + TEMPORARY_LETTERS, is.length());
    int differing = 0;
    for (int at = first; at < end; at++) {
      differing += was.charAt(at) != is.charAt(at) ? 1 : 0;
    }
    // Two draws have hardly any letter in common, unlike a name that was edited.
    if (differing < TEMPORARY_LETTERS - 2 || !was.substring(end).equals(is.substring(end))) {
      return false;
    }
    int name = is.lastIndexOf('/', first) + 1;
    end = is.charAt(end - 1) == '"' ? is.indexOf('"', first) : end;
    temporaries.put(is.substring(name, end), was.substring(name, end));
    remarks.once(
        "temporary",
        () -> "the new temporary file %s is taken for the recorded %s".formatted(is, was));
    return true;
  }

  private static boolean createsAfresh(Request live) {
    return switch (live.number()) {
      case Syscall.OPEN -> (live.argument(1) & O_CREAT_EXCL) == O_CREAT_EXCL;
      case Syscall.OPENAT -> (live.argument(2) & O_CREAT_EXCL) == O_CREAT_EXCL;
      default -> live.number() == Syscall.MKDIR;
    };
  }

  private String renamed(String text) {
    String renamed = text;
    for (Map.Entry<String, String> temporary : temporaries.entrySet()) {
      renamed = renamed.replace(temporary.getKey(), temporary.getValue());
    }
    return renamed;
  }

  private static List<Integer> sizes(Request request) {
    return request.buffers().stream().map(Write.Piece::size).toList();
  }

  private static List<ByteBuffer> recipients(Request request) {
    List<ByteBuffer> addresses = new ArrayList<>();
    for (long message :
        Buffers.destination(request.call()) < 0 ? List.<Long>of() : request.messages()) {
      ByteBuffer header = request.structure(message, MSG_NAME_LENGTH_AT + Integer.BYTES);
      addresses.add(
          request.structure(
              header.getLong(0),
              Math.clamp(header.getInt(MSG_NAME_LENGTH_AT), 0, LARGEST_ADDRESS)));
    }
    return addresses;
  }

  private static String textOf(Request request, int position) {
    return SyscallTexts.argument(request.unanswered(), position, request.memory());
  }

  private static boolean isNumber(long argument) {
    return argument >= 0 && argument < LOWEST_ADDRESS;
  }
}
