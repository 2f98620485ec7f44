package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.inferior.HostFiles;
import dev.copal.debugger.gdb.inferior.Inferior;
import dev.copal.debugger.gdb.protocol.Connection;
import dev.copal.debugger.gdb.protocol.GdbSignals;
import dev.copal.debugger.gdb.protocol.Packet;
import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.debugger.gdb.protocol.RegisterFile;
import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.debugger.gdb.protocol.Resume;
import dev.copal.debugger.gdb.protocol.Snapshot;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.program.Program;
import dev.copal.program.divert.Diversion;
import dev.copal.program.navigation.NoSuchPosition;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Schedule;
import dev.copal.trace.model.TraceException;
import java.io.IOException;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** Answers one client's packets, as an all-stop stub with the multiprocess extensions. */
final class Session implements AutoCloseable {
  private static final String FEATURES =
      "PacketSize=%x;QStartNoAckMode+;multiprocess+;swbreak+;hwbreak+;exec-events+;vContSupported+;"
              .formatted(Connection.LARGEST_PACKET)
          + "ReverseContinue+;ReverseStep+;ConditionalBreakpoints+;QPassSignals+;"
          + Transfers.FEATURES;
  private static final String READ_ONLY =
      "a recording cannot be changed; 'copal what-if' shows what would have followed";

  private final Connection connection;
  private final Consumer<String> complaints;
  private final Schedule schedule;
  private final RegisterFile registers;
  private final Traps traps;
  private final RunControl control;
  private final Inferior inferior;
  private final Transfers transfers;
  private final HostFiles files;
  private final Monitor monitor;
  private final InferiorCalls calls;

  private final ChosenThreads threads;
  private boolean over;
  private boolean described;

  Session(
      Program program,
      Diversion.Source diversions,
      Inferior.Naming naming,
      Position start,
      Connection connection,
      Consumer<String> complaints) {
    this.connection = connection;
    this.complaints = complaints;
    schedule = program.schedule();
    Recording recording = program.recording();
    registers = new RegisterFile(recording.trace().manifest().vectorBytes());
    Places places = new Places(recording, schedule);
    traps = new Traps(recording, registers, connection::isInterrupted);
    control = new RunControl(program, traps, places, start);
    inferior = new Inferior(recording, program.symbols(), naming, control::position);
    transfers = new Transfers(inferior, schedule, registers, start.image().pid());
    files = new HostFiles(inferior);
    calls = new InferiorCalls(program, diversions, new CallConsole(connection), inferior);
    monitor = new Monitor(control, schedule, places, calls);
    threads = new ChosenThreads(start.tid());
  }

  void run() throws IOException, InterruptedException {
    while (!over) {
      String request = connection.receive();
      if (request == null || request.equals("k")) {
        return;
      }
      try {
        connection.send(answer(new Packet(request)));
      } catch (Refusal | NoSuchPosition _) {
        connection.send(Replies.ERROR);
      } catch (TraceException damage) {
        complaints.accept(String.valueOf(damage.getMessage()));
        connection.send(Replies.ERROR);
      }
    }
  }

  @Override
  public void close() {
    calls.close();
  }

  private String answer(Packet packet) throws IOException {
    String name = packet.name();
    return switch (name) {
      case "qSupported" -> FEATURES;
      case "QStartNoAckMode" -> {
        connection.stopAcknowledging();
        yield Replies.OK;
      }
      case "qAttached" -> "1";
      case "qSymbol" -> Replies.OK;
      case "D", "vKill" -> {
        over = true;
        yield Replies.OK;
      }
      case "?" -> stopReply(StopReply.trap(control.position(), ""));
      case "qC" -> "QC" + Replies.thread(transfers.pid(), control.position().tid());
      case "qfThreadInfo" -> "m" + String.join(",", transfers.threadIds());
      case "qsThreadInfo" -> "l";
      case "H" -> choose(packet.next(), packet.thread());
      case "T" -> lives(packet.thread()) ? Replies.OK : Replies.ERROR;
      case "g" -> registers.all(state(threads.inspected()), control.position().time(), described);
      case "p" ->
          registers.one(packet.number(), state(threads.inspected()), control.position().time());
      case "m" -> memory(packet.number(), packet.skip(",").size());
      case "M", "X" -> writeMemory(name.equals("X"), packet);
      case "P" -> writeRegister(packet.number(), packet.skip("=").bytes());
      case "G" -> "E." + READ_ONLY;
      case "Z", "z" -> traps.change(packet, name.equals("Z"));
      case "QPassSignals" -> traps.pass(packet);
      case "vCont?" -> "vCont;c;C;s;S;r";
      case "vCont" -> resume(Resume.parse(packet, threads.inspected()));
      case "c", "C", "s", "S" -> resumePlainly(name, packet);
      case "b" -> resumeBackward(packet);
      case "qXfer" -> transfer(packet.skip(":").field(':'), packet);
      case "vFile" -> files.answer(packet);
      case "qGetTLSAddr" -> threadLocal(packet);
      case "qRcmd" -> monitor(packet.skip(",").hexText());
      default -> Replies.UNSUPPORTED;
    };
  }

  private String choose(char purpose, int tid) {
    if (purpose == 'c') {
      threads.resume(tid);
    } else if (purpose == 'g') {
      threads.inspect(tid == Packet.ANY_THREAD ? control.position().tid() : tid);
    }
    return tid == Packet.ANY_THREAD || lives(tid) ? Replies.OK : Replies.ERROR;
  }

  private boolean lives(int tid) {
    return schedule.lives(control.position().image(), tid, control.position().time());
  }

  private ThreadState state(int tid) {
    if (!lives(tid)) {
      throw new Refusal("no such thread");
    }
    return calls.registers(tid);
  }

  private String memory(long address, long size) {
    byte[] bytes = calls.read(address, (int) Math.min(size, Replies.MOST_BYTES));
    return bytes.length == 0 ? Replies.ERROR : Replies.hex(bytes);
  }

  /** gdb shows the reply's text for a register but not for memory. It probes by writing nothing. */
  private String writeMemory(boolean binary, Packet packet) {
    long address = packet.number();
    long size = packet.skip(",").size();
    byte[] bytes = binary ? packet.skip(":").binary() : packet.skip(":").bytes();
    if (bytes.length != size) {
      throw packet.malformed();
    }
    String why = READ_ONLY;
    try {
      if (size == 0 || calls.write(threads.inspected(), address, bytes)) {
        return Replies.OK;
      }
    } catch (Refusal refusal) {
      why = String.valueOf(refusal.getMessage());
    }
    calls.close();
    complaints.accept(why);
    return "E." + why;
  }

  private String writeRegister(long number, byte[] value) {
    int tid = threads.inspected();
    Snapshot recorded = inferior.now();
    boolean restores =
        registers.one(number, recorded.registers(tid), recorded.time()).equals(Replies.hex(value));
    try {
      return calls.writeRegister(tid, state -> registers.with(number, value, state), restores)
          ? Replies.OK
          : "E." + READ_ONLY;
    } catch (Refusal refusal) {
      return "E." + String.valueOf(refusal.getMessage()).replaceAll("[^ -~]|[#$*}]", "?");
    }
  }

  /** An address to resume at would be a write to {@code rip}. */
  private String resumePlainly(String name, Packet packet) throws IOException {
    if (Character.isUpperCase(name.charAt(0))) {
      packet.number();
    }
    return packet.atEnd()
        ? resume(
            Resume.plain(false, name.equalsIgnoreCase("s"), threads.resumed(), threads.inspected()))
        : "E." + READ_ONLY;
  }

  private String resumeBackward(Packet packet) throws IOException {
    boolean step = packet.take("s");
    if (!(step || packet.take("c")) || !packet.atEnd()) {
      return Replies.UNSUPPORTED;
    }
    Integer doubted = threads.inDoubt(step);
    while (doubted != null && !lives(doubted)) {
      doubted = threads.inDoubt(false);
    }
    Position at = control.position();
    return doubted == null
        ? resume(Resume.plain(true, step, threads.resumed(), threads.inspected()))
        : stopReply(StopReply.librariesChanged(new Position(at.image(), at.time(), doubted)));
  }

  private String resume(Resume resume) throws IOException {
    OptionalInt caller = calls.readyThread();
    if (caller.isPresent() && !resume.backward()) {
      return stopReply(call(caller.getAsInt(), resume));
    }
    calls.endCommand();
    long before = control.position().time();
    StopReply stop = control.resume(resume);
    if (stop.time() != before) {
      traps.passBreakpointAt(null);
    }
    if (stop.signal() == GdbSignals.INTERRUPT) {
      connection.clearInterrupt();
    }
    if (!stop.remark().isEmpty()) {
      connection.send(Replies.console(stop.remark()));
    }
    return stopReply(stop);
  }

  /** The position stays. A call that fails stops there too, so gdb has nothing to unwind. */
  private StopReply call(int caller, Resume resume) {
    Position at = control.position();
    if (!resume.runs(caller)) {
      // gdb first steps another thread over the breakpoint that it had stopped at.
      int other = resume.steps() ? resume.stepping() : at.tid();
      Position stepped = new Position(at.image(), at.time(), other);
      traps.passBreakpointAt(stepped);
      return StopReply.trap(stepped, StopReply.NOWHERE);
    }
    Position here = new Position(at.image(), at.time(), caller);
    boolean returned = calls.run();
    connection.clearInterrupt();
    return returned ? StopReply.trap(here, "swbreak:;") : StopReply.signal(here, GdbSignals.NONE);
  }

  private String stopReply(StopReply stop) {
    threads.stoppedIn(stop.position().tid());
    ThreadState state = state(threads.inspected());
    boolean nowhere = stop.reason().equals(StopReply.NOWHERE);
    ThreadState shown = nowhere ? new ThreadState(0, state.slots()) : state;
    StringBuilder reply = new StringBuilder("T%02x".formatted(stop.signal()));
    reply.append(
        switch (stop.reason()) {
          case StopReply.NOWHERE -> "";
          case StopReply.EXEC -> "exec:" + Replies.hex(inferior.executableForGdb()) + ";";
          default -> stop.reason();
        });
    for (int number : List.of(RegisterFile.RBP, RegisterFile.RSP, RegisterFile.RIP)) {
      reply.append("%02x:%s;".formatted(number, registers.one(number, shown, stop.time())));
    }
    return reply + "thread:" + Replies.thread(transfers.pid(), threads.inspected()) + ";";
  }

  /** gdb lists the threads whenever it stops for its user, and not at the stops that it hides. */
  private String transfer(String object, Packet packet) {
    described |= object.equals("features");
    if (object.equals("threads")) {
      control.shown();
      connection.clearInterrupt();
    }
    return transfers.read(object, packet, threads.inspected());
  }

  private String threadLocal(Packet packet) {
    int tid = packet.skip(":").thread();
    long offset = packet.skip(",").number();
    try {
      return Long.toHexString(inferior.threadLocalBlock(tid, packet.skip(",").number()) + offset);
    } catch (Refusal refusal) {
      complaints.accept(String.valueOf(refusal.getMessage()));
      throw refusal;
    }
  }

  private String monitor(String command) throws IOException {
    try {
      String output = monitor.run(command);
      if (!output.isEmpty()) {
        connection.send(Replies.console(output));
      }
      return Replies.OK;
    } catch (Refusal | NoSuchPosition refusal) {
      connection.send(Replies.console("copal: " + refusal.getMessage()));
      throw refusal;
    }
  }
}
