package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.protocol.Condition;
import dev.copal.debugger.gdb.protocol.GdbSignals;
import dev.copal.debugger.gdb.protocol.Packet;
import dev.copal.debugger.gdb.protocol.RegisterFile;
import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.debugger.gdb.protocol.Snapshot;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Stop;
import dev.copal.program.navigation.StopConditions;
import dev.copal.program.navigation.Watchpoint;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What gdb wants to stop at: breakpoints, watchpoints and signals. */
final class Traps implements StopConditions {

  /** By address. A breakpoint stops if it has no conditions, or if any of them holds. */
  private final Map<Long, List<Condition>> software = new HashMap<>();

  private final Map<Long, List<Condition>> hardware = new HashMap<>();
  private final Set<Watchpoint> watches = new LinkedHashSet<>();
  private BitSet passed = new BitSet();
  private BitSet usuallyPassed = new BitSet();
  private @Nullable Position steppedOver;
  private final Recording recording;
  private final RegisterFile registers;
  private final BooleanSupplier interrupted;

  Traps(Recording recording, RegisterFile registers, BooleanSupplier interrupted) {
    this.recording = recording;
    this.registers = registers;
    this.interrupted = interrupted;
  }

  /** A {@code Z} or {@code z} packet. Inserting a breakpoint again replaces its conditions. */
  String change(Packet packet, boolean insert) {
    char type = packet.next();
    if (type < '0' || type > '4') {
      return Replies.UNSUPPORTED;
    }
    long address = packet.skip(",").number();
    long size = packet.skip(",").size();
    if (type <= '1') {
      Map<Long, List<Condition>> breakpoints = type == '0' ? software : hardware;
      if (insert) {
        breakpoints.put(address, conditions(packet));
      } else {
        breakpoints.remove(address);
      }
    } else {
      Watchpoint watch = new Watchpoint(type != '3', type != '2', address, size);
      if (insert) {
        watches.add(watch);
      } else {
        watches.remove(watch);
      }
    }
    return Replies.OK;
  }

  @Override
  public Set<Long> breakpoints() {
    Set<Long> all = new HashSet<>(software.keySet());
    all.addAll(hardware.keySet());
    return all;
  }

  @Override
  public boolean breaksAt(long pc, Position position) {
    return !position.equals(steppedOver)
        && (holds(software.get(pc), position) || holds(hardware.get(pc), position));
  }

  /** gdb believes that it has stepped over the breakpoint there, and will not do so again. */
  void passBreakpointAt(@Nullable Position position) {
    steppedOver = position;
  }

  @Override
  public Collection<Watchpoint> watchpoints() {
    return watches;
  }

  @Override
  public boolean isInterrupted() {
    return interrupted.getAsBoolean();
  }

  /** A stop as gdb is told of it. */
  StopReply replyTo(Stop stop) {
    return switch (stop) {
      case Stop.AtBreakpoint(Position at, long pc) ->
          StopReply.trap(at, holds(software.get(pc), at) ? "swbreak:;" : "hwbreak:;");
      case Stop.AtWatchpoint(Position at, Watchpoint watch, long address) ->
          StopReply.trap(
              at,
              (!watch.reads() ? "watch:" : watch.writes() ? "awatch:" : "rwatch:")
                  + Long.toHexString(address)
                  + ";");
      case Stop.AtSignal(Position at, int number) -> StopReply.signal(at, GdbSignals.of(number));
      case Stop.Interrupted(Position at) -> StopReply.signal(at, GdbSignals.INTERRUPT);
    };
  }

  private boolean holds(@Nullable List<Condition> conditions, Position position) {
    if (conditions == null || conditions.isEmpty()) {
      return conditions != null;
    }
    Snapshot snapshot = Snapshot.at(recording, position);
    ThreadState state = snapshot.registers(position.tid());
    return conditions.stream()
        .anyMatch(c -> c.mayHold(snapshot, n -> registers.word(n, state, position.time())));
  }

  /** {@code QPassSignals}. */
  String pass(Packet packet) {
    BitSet signals = new BitSet();
    packet.skip(":");
    while (!packet.atEnd()) {
      signals.set((int) Math.min(packet.size(), GdbSignals.LIMIT));
      packet.take(";");
    }
    passed = signals;
    usuallyPassed = signals.isEmpty() ? usuallyPassed : signals;
    return Replies.OK;
  }

  /**
   * While gdb steps over a breakpoint it asks to hear of every signal, in order to run through the
   * handler. Backwards it would run away instead.
   */
  @Override
  public boolean stopsAtSignal(int number, boolean backward) {
    return !(backward ? usuallyPassed : passed).get(GdbSignals.of(number));
  }

  private static List<Condition> conditions(Packet packet) {
    List<Condition> conditions = new ArrayList<>();
    while (!packet.atEnd()) {
      packet.take(";");
      long length = packet.skip("X").size();
      byte[] code = packet.skip(",").bytes();
      if (code.length != length) {
        throw packet.malformed();
      }
      conditions.add(new Condition(code));
    }
    return conditions;
  }
}
