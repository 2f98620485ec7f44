package dev.copal.debugger.gdb;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.copal.debugger.gdb.inferior.Inferior;
import dev.copal.debugger.gdb.protocol.Packet;
import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.debugger.gdb.protocol.RegisterFile;
import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Schedule;
import dev.copal.trace.model.Change;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The objects that gdb reads with {@code qXfer}.
 *
 * @param pid the process id that gdb knows, which stays even after a jump to another process
 */
record Transfers(Inferior inferior, Schedule schedule, RegisterFile registers, int pid) {
  static final String FEATURES =
      "qXfer:features:read+;qXfer:threads:read+;qXfer:auxv:read+;qXfer:exec-file:read+;"
          + "qXfer:libraries-svr4:read+;qXfer:siginfo:read+";

  private static final int SIGNAL_INFO_BYTES = 128;
  private static final int CODE_AT = 8;
  private static final int ADDRESS_AT = 16;

  String read(String object, Packet packet, int tid) {
    if (!FEATURES.contains(":" + object + ":") || !packet.take("read:")) {
      return Replies.UNSUPPORTED;
    }
    String annex = packet.field(':');
    byte[] whole =
        switch (object) {
          case "features" -> description(annex).getBytes(UTF_8);
          case "threads" -> threads().getBytes(UTF_8);
          case "auxv" -> inferior.executable().auxiliaryVector();
          case "exec-file" -> inferior.executableForGdb().getBytes(UTF_8);
          case "libraries-svr4" -> inferior.librariesForGdb().getBytes(UTF_8);
          case "siginfo" -> signalInfo(tid);
          default -> throw packet.malformed();
        };
    return Replies.part(whole, packet.size(), packet.skip(",").size());
  }

  private String description(String annex) {
    if (!annex.equals("target.xml")) {
      throw new Refusal("no such description");
    }
    return registers.description();
  }

  List<String> threadIds() {
    Position at = inferior.position();
    return inferior.recording().processes().threadsAt(at.image().pid(), at.time()).stream()
        .map(thread -> Replies.thread(pid, thread.tid()))
        .toList();
  }

  private String threads() {
    return threadIds().stream()
        .map(id -> "<thread id=\"" + id + "\"/>")
        .collect(Collectors.joining("", "<threads>", "</threads>"));
  }

  /** It ends where the trace's knowledge does: who sent a signal is not recorded. */
  private byte[] signalInfo(int tid) {
    Change.Signal signal =
        schedule.signalAt(
            new Position(inferior.position().image(), inferior.position().time(), tid));
    if (signal == null) {
      throw new Refusal("no signal is being delivered");
    }
    ByteBuffer info = ByteBuffer.allocate(SIGNAL_INFO_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    info.putInt(0, signal.number())
        .putInt(CODE_AT, signal.code())
        .putLong(ADDRESS_AT, signal.address());
    return Arrays.copyOf(info.array(), signal.fault() ? SIGNAL_INFO_BYTES : ADDRESS_AT);
  }
}
