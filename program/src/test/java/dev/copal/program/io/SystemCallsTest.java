package dev.copal.program.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.linux.Errno;
import dev.copal.base.linux.Signals;
import dev.copal.index.lookup.SystemCall;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Buffers, descriptors and signals, on calls that are made up here and share one memory. */
class SystemCallsTest {
  private static final int PID = 10;
  private static final int ENDS = 8;
  private static final int SENT = 100;
  private static final int RECEIVED = 200;

  private final ByteBuffer bytes = ByteBuffer.allocate(256).order(ByteOrder.LITTLE_ENDIAN);
  private final MemoryReader memory =
      (_, address, size, _) ->
          Arrays.copyOfRange(bytes.array(), (int) address, (int) address + size);
  private final List<SystemCall> calls = new ArrayList<>();
  private final List<Timed> history = new ArrayList<>();
  private long time;

  @Test
  void iovecsAreReadInTheWidthOfTheirCall() {
    bytes.putLong(16, 100).putLong(24, 3).putLong(32, 200).putLong(40, 9);
    bytes.putInt(48, 100).putInt(52, 3).putInt(56, 200).putInt(60, 9);
    bytes.putInt(64 + 8, 48).putInt(64 + 12, 2).putInt(64 + 28, 5);
    List<Write.Piece> expected = List.of(new Write.Piece(100, 3), new Write.Piece(200, 2));
    Buffers buffers = new Buffers(memory);
    assertThat(buffers.of(call("writev", 5, 1, 16, 2), 5)).isEqualTo(expected);
    assertThat(buffers.of(call("i386_writev", 5, 1, 48, 2), 5)).isEqualTo(expected);
    assertThat(buffers.of(call("i386_sendmsg", 5, 1, 64), 5)).isEqualTo(expected);
    assertThat(buffers.of(call("i386_sendmmsg", 1, 1, 64, 1), 1)).isEqualTo(expected);
  }

  @Test
  void theDestinationIsTheArgumentThatTheRowNames() {
    assertThat(Buffers.destination(call("tee", 1, 3, 4))).isEqualTo(4);
    assertThat(Buffers.destination(call("splice", 1, 3, 0, 5))).isEqualTo(5);
    assertThat(Buffers.destination(call("i386_pwrite64", 1, 2))).isEqualTo(2);
    assertThat(Buffers.destination(call("read", 1, 3))).isEqualTo(-1);
  }

  @Test
  void aReadLeadsToItsWriteThroughACopyOfTheDescriptor() {
    bytes
        .putInt(ENDS, 3)
        .putInt(ENDS + 4, 4)
        .putInt(SENT, 0x04030201)
        .putShort(RECEIVED, (short) 0x0403);
    call("pipe", 0, ENDS);
    call("dup2", 1, 4, 1);
    call("close", 0, 4);
    SystemCall write = call("write", 4, 1, SENT, 4);
    call("read", 2, 3, RECEIVED + 16, 2);
    SystemCall read = call("read", 2, 3, RECEIVED, 2);

    assertThat(channelRead(read).senderOf(RECEIVED + 1))
        .isEqualTo(new ChannelRead.Sender(write, SENT + 3));
    assertThat(channelRead(read).filled(RECEIVED + 2)).isFalse();
    bytes.put(RECEIVED, (byte) 9);
    assertThat(channelRead(read).senderOf(RECEIVED + 1)).isNull();
  }

  @Test
  void peekingLeavesAMessageAndReadingTakesAllOfIt() {
    bytes.putInt(ENDS, 3).putInt(ENDS + 4, 4);
    call("socketpair", 0, 1, 2, 0, ENDS);
    call("sendto", 8, 3, SENT, 8);
    call("sendto", 8, 3, SENT, 8);
    call("recvfrom", 2, 4, RECEIVED, 2, 2);
    SystemCall first = call("recvfrom", 2, 4, RECEIVED, 2, 0);
    SystemCall second = call("recvfrom", 2, 4, RECEIVED, 2, 0);
    assertThat(reads().get(first.time()).position()).isZero();
    assertThat(reads().get(second.time()).position()).isEqualTo(8);
  }

  @Test
  void anExecClosesTheDescriptorsThatAreMarked() {
    call("openat", 3, -100, SENT, 0x80000);
    call("fcntl", 4, 3, 0);
    call("fcntl", 5, 3, 1030);
    call("dup3", 6, 4, 6, 0x80000);
    call("ioctl", 0, 6, 0x5450);
    call("dup", 7, 4);
    call("close_range", 0, 7, -1, 4);
    history.add(new Timed(time++, thread(), 0, new Change.Exec(PID, "next", List.of())));
    List<Integer> open = new ArrayList<>();
    for (int descriptor = 3; descriptor <= 7; descriptor++) {
      long entered = call("read", 1, descriptor, RECEIVED, 1).time();
      if (reads().containsKey(entered)) {
        open.add(descriptor);
      }
    }
    assertThat(open).containsExactly(4, 6);
  }

  @Test
  void aSignalReachesAProcessByItsIdItsGroupOrItsThread() {
    assertThat(terminates(call("kill", 0, 20, Signals.TERM))).isTrue();
    assertThat(terminates(call("kill", 0, -7, Signals.TERM))).isTrue();
    assertThat(terminates(call("tgkill", 0, 20, 21, Signals.TERM))).isTrue();
    assertThat(terminates(call("tkill", 0, 21, Signals.TERM))).isTrue();
    assertThat(terminates(call("tkill", 0, 22, Signals.TERM))).isFalse();
    assertThat(terminates(call("kill", 0, 20, Signals.HUP))).isFalse();
    assertThat(terminates(call("kill", Errno.EPERM, 20, Signals.TERM))).isFalse();
    assertThat(
            SystemCallFacts.sendsSignal(
                call("write", Errno.EPIPE, 1), PID, Signals.PIPE, _ -> false))
        .isTrue();
  }

  private static boolean terminates(SystemCall call) {
    return SystemCallFacts.sendsSignal(call, 20, Signals.TERM, tid -> tid == 21);
  }

  private ChannelRead channelRead(SystemCall call) {
    DescriptorHistory.FileRead read = reads().get(call.time());
    return new ChannelRead(memory, call, read.file().in(), read.position());
  }

  private Map<Long, DescriptorHistory.FileRead> reads() {
    DescriptorHistory descriptors = new DescriptorHistory(memory, history);
    calls.forEach(descriptors::add);
    return descriptors.finish();
  }

  private SystemCall call(String name, long result, long... arguments) {
    SystemCall call =
        new SystemCall(
            time,
            time + 1,
            thread(),
            0,
            new Change.SyscallEntry(0, name, Arrays.copyOf(arguments, 6)),
            new Change.SyscallReturn(PID, result, true));
    time += 2;
    calls.add(call);
    return call;
  }

  private static GuestThread thread() {
    return new GuestThread(PID, PID, 1);
  }
}
