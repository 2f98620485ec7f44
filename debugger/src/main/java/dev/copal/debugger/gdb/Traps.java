package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.protocol.Condition;
import dev.copal.debugger.gdb.protocol.GdbSignals;
import dev.copal.debugger.gdb.protocol.Packet;
import dev.copal.debugger.gdb.protocol.Replies;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What gdb wants to stop at: breakpoints, watchpoints and signals. */
final class Traps {
  /** Watches {@code size} bytes. */
  record Watch(boolean writes, boolean reads, long address, long size) {
    String reason(long touched) {
      return (!reads ? "watch:" : writes ? "awatch:" : "rwatch:") + Long.toHexString(touched) + ";";
    }

    boolean contains(long other) {
      return address <= other && other - address < size;
    }
  }

  /** By address. A breakpoint stops if it has no conditions, or if any of them holds. */
  final Map<Long, List<Condition>> software = new HashMap<>();

  final Map<Long, List<Condition>> hardware = new HashMap<>();
  final Set<Watch> watches = new LinkedHashSet<>();
  private BitSet passed = new BitSet();
  private BitSet usuallyPassed = new BitSet();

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
      Watch watch = new Watch(type != '3', type != '2', address, size);
      if (insert) {
        watches.add(watch);
      } else {
        watches.remove(watch);
      }
    }
    return Replies.OK;
  }

  long[] addresses() {
    return Stream.concat(software.keySet().stream(), hardware.keySet().stream())
        .mapToLong(Long::longValue)
        .toArray();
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
  boolean passes(int signal, boolean backward) {
    return (backward ? usuallyPassed : passed).get(signal);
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
