package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.BufferLayout.MESSAGE;
import static dev.copal.base.syscalls.BufferLayout.MESSAGES;
import static dev.copal.base.syscalls.BufferLayout.ONE_BUFFER;
import static dev.copal.base.syscalls.Rules.NOTHING;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Rules.given;
import static dev.copal.base.syscalls.Rules.ifChanged;
import static dev.copal.base.syscalls.Rules.ifPositive;
import static dev.copal.base.syscalls.Rules.valueResult;
import static dev.copal.base.syscalls.Sizes.CMSGHDR;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.LONG;
import static dev.copal.base.syscalls.Sizes.MMSGHDR;
import static dev.copal.base.syscalls.Sizes.MSGHDR;
import static dev.copal.base.syscalls.Sizes.TIMESPEC;

import dev.copal.base.syscalls.SyscallFact.MakesSocketPair;
import dev.copal.base.syscalls.SyscallFact.ReadsDescriptor;
import dev.copal.base.syscalls.SyscallFact.WritesDescriptor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;

/** Sockets. */
final class SocketCalls {
  private static final int MSG_TRUNC = 0x20;
  private static final int MSG_NAME = 0;
  private static final int MSG_NAME_LENGTH = 8;
  private static final int MSG_IOV = 16;
  private static final int MSG_IOV_LENGTH = 24;
  private static final int MSG_CONTROL = 32;
  private static final int MSG_CONTROL_LENGTH = 40;
  private static final int MSG_FLAGS = 48;
  private static final int MMSG_LENGTH = MSGHDR;

  /** Bounds the headers read at the entry of one recvmmsg. */
  private static final int MOST_MESSAGES = 4096;

  private SocketCalls() {}

  static void addTo(TableBuilder rows) {
    // The descriptors are stored before the sockets are made, so a failure can leave them there.
    rows.add(
        all(fixed(3, 2 * INT), ifChanged(3, 2 * INT)),
        new MakesSocketPair(3, 1),
        Syscall.SOCKETPAIR);
    rows.add(address(1, 2), Syscall.ACCEPT, Syscall.ACCEPT4);
    rows.add(valueResult(1, 2), Syscall.GETSOCKNAME, Syscall.GETPEERNAME);
    rows.add(SocketOptions.GET, Syscall.GETSOCKOPT);
    rows.add(SocketOptions.SET, Syscall.SETSOCKOPT);
    rows.add(
        all(SocketCalls::receive, address(4, 5)),
        new ReadsDescriptor(0, ONE_BUFFER, 3),
        Syscall.RECVFROM);
    rows.add(SocketCalls::receiveMessage, new ReadsDescriptor(0, MESSAGE, 2), Syscall.RECVMSG);
    rows.add(
        all(SocketCalls::receiveMessages, ifPositive(4, TIMESPEC)),
        new ReadsDescriptor(0, MESSAGES, 3),
        Syscall.RECVMMSG);
    rows.add(NOTHING, new WritesDescriptor(0, ONE_BUFFER), Syscall.SENDTO);
    rows.add(NOTHING, new WritesDescriptor(0, MESSAGE), Syscall.SENDMSG);
    rows.add(SocketCalls::sendMessages, new WritesDescriptor(0, MESSAGES), Syscall.SENDMMSG);
    rows.add(
        NOTHING, Syscall.SOCKET, Syscall.BIND, Syscall.LISTEN, Syscall.CONNECT, Syscall.SHUTDOWN);
  }

  /** Without a buffer for the address, its length is left alone too. */
  private static Rule address(int pointer, int length) {
    return given(call -> call.word(pointer) != 0, valueResult(pointer, length));
  }

  /** The data is stored before a negative length for the address is found to be invalid. */
  private static Rule.Effect receive(Invocation call) {
    BufferRules buffers = BufferRules.single(call.word(1), call.word(2));
    if (call.word(4) != 0 && call.memory().integer(call.word(5)) < 0) {
      BufferRules.Watched watched = buffers.watch(call.memory());
      return out -> watched.reportChanges(out, MemoryBeforeCall.LIMIT);
    }
    Receiver data = data(call, buffers, 3);
    return out -> data.received(out, out.result());
  }

  private static Rule.Effect receiveMessage(Invocation call) {
    Receiver message = message(call, call.word(1), 2);
    return out -> message.received(out, out.result());
  }

  private static Rule.Effect receiveMessages(Invocation call) {
    List<Receiver> messages = new ArrayList<>();
    for (long i = 0; i < Math.min(call.unsigned(2), MOST_MESSAGES); i++) {
      messages.add(message(call, call.word(1) + i * MMSGHDR, 3));
    }
    return out -> {
      if (out.result() > 0 && out.result() < messages.size()) {
        messages.get((int) out.result()).failed(out);
      }
      long count = out.faulted() ? 1 : out.result();
      for (int i = 0; i < Math.min(count, messages.size()); i++) {
        long length = call.word(1) + (long) i * MMSGHDR + MMSG_LENGTH;
        messages.get(i).received(out, out.memory().unsigned(length));
        out.wrote(length, INT);
      }
      if (count > MOST_MESSAGES) {
        out.markIncomplete();
      }
    };
  }

  private static Rule.Effect sendMessages(Invocation call) {
    return out -> {
      for (long i = 0; i < out.result(); i++) {
        out.wrote(call.word(1) + i * MMSGHDR + MMSG_LENGTH, INT);
      }
    };
  }

  /** Reports what receiving a message wrote. */
  private record Receiver(ObjLongConsumer<Outcome> whole, Rule.Effect torn) {
    void received(Outcome out, long length) {
      whole.accept(out, length);
      torn.exit(out);
    }

    /** For a message that the result does not count, which may be because it faulted. */
    void failed(Outcome out) {
      torn.exit(out);
    }
  }

  /** With MSG_TRUNC a datagram socket fills the buffers, but TCP discards the data. */
  private static Receiver data(Invocation call, BufferRules buffers, int flags) {
    return new Receiver(
        call.hasFlag(flags, MSG_TRUNC) ? buffers.watch(call.memory())::report : buffers::report,
        buffers.watchEdge(call.memory()));
  }

  private static Receiver message(Invocation call, long address, int flags) {
    ByteBuffer before = call.memory().struct(address, MSGHDR);
    BufferRules buffers =
        BufferRules.vector(call.memory(), before.getLong(MSG_IOV), before.getLong(MSG_IOV_LENGTH));
    Receiver data = data(call, buffers, flags);
    long name = before.getLong(MSG_NAME);
    int nameRoom = before.getInt(MSG_NAME_LENGTH);
    long control = before.getLong(MSG_CONTROL);
    long controlRoom = Outcome.transferable(before.getLong(MSG_CONTROL_LENGTH));
    ObjLongConsumer<Outcome> whole =
        (out, length) -> {
          data.whole().accept(out, length);
          if (!out.succeededOrFaulted()) {
            return;
          }
          ByteBuffer after = out.memory().struct(address, MSGHDR);
          if (name != 0) {
            out.wrote(name, Math.min(nameRoom, after.getInt(MSG_NAME_LENGTH)));
            out.wrote(address + MSG_NAME_LENGTH, INT);
          }
          if (out.faulted()) {
            out.wrote(control, controlRoom);
          } else {
            controlMessages(out, control, Math.min(controlRoom, after.getLong(MSG_CONTROL_LENGTH)));
          }
          out.wrote(address + MSG_CONTROL_LENGTH, LONG);
          out.wrote(address + MSG_FLAGS, INT);
        };
    return new Receiver(whole, data.torn());
  }

  /** The length of the control data counts padding after each message, which is not written. */
  private static void controlMessages(Outcome out, long address, long total) {
    long offset = 0;
    while (offset < total) {
      long length = out.memory().word(address + offset);
      if (length < CMSGHDR || length > total - offset) {
        length = total - offset;
      }
      out.wrote(address + offset, length);
      offset += Math.ceilDiv(length, LONG) * LONG;
    }
  }
}
