package dev.copal.diagnosis.anomalies;

import dev.copal.program.names.CodeAddress;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Replay;
import dev.copal.x86.InstructionFacts;
import dev.copal.x86.InstructionKind;
import org.jspecify.annotations.Nullable;

/** Watches what each instruction stores to global variables and through pointers. */
final class Stores {

  /** Within this distance of the stack pointer, rbp is taken to be a frame pointer. */
  private static final long STACK_BYTES = 8 << 20;

  private record Site(Probe value, Probe address, Probe change, boolean byRbp) {}

  private final Probes probes;
  private final InstructionSites<Site> sites;
  private final RecentReads reads = new RecentReads();

  Stores(Probes probes) {
    this.probes = probes;
    sites = new InstructionSites<>(probes, this::siteOf);
  }

  void scan(Replay replay, long segmentStart) {
    if (replay.event() != null) {
      reads.forgetAll();
    }
    Effects rows = replay.accesses();
    for (int row = 0; row < rows.count(); row++) {
      long address = rows.address(row);
      int size = rows.size(row);
      if (rows.isWrite(row)) {
        Site site = sites.at(replay.timeline().block(rows.blockNumber(row)), rows.instruction(row));
        if (site != null && size <= Long.BYTES && !isLocal(site, address, replay)) {
          see(site, rows, row, replay.thread().space(), segmentStart + rows.tick(row));
        }
        reads.forget(address, size);
      } else if (size <= Long.BYTES
          && probes.code.includes(replay.timeline().block(rows.blockNumber(row)))) {
        reads.note(address, size, rows.value(row));
      }
    }
  }

  private static boolean isLocal(Site site, long address, Replay replay) {
    return site.byRbp() && Math.abs(address - replay.register(Register.RSP)) < STACK_BYTES;
  }

  private void see(Site site, Effects rows, int row, int space, long time) {
    long address = rows.address(row);
    int size = rows.size(row);
    long raw = rows.value(row);
    boolean floating = site.value().point.kind() == Point.Kind.FLOATING;
    if (size == Long.BYTES && !floating) {
      boolean isAddress = !site.value().values.allows(raw) && probes.isAddress(raw, space, time);
      site.address().see(Point.Kind.sort(isAddress), time, address);
      if (isAddress) {
        site.value().values.addresses = true;
        return;
      }
    }
    long value = decode(raw, size, floating);
    site.value().see(value, time, address);
    if (reads.has(address, size)) {
      long old = reads.valueAt(address);
      if (floating || size < Long.BYTES || !probes.isAddress(old, space, time)) {
        site.change().see(Point.Kind.order(value, decode(old, size, floating)), time, address);
      }
    }
  }

  private static long decode(long raw, int size, boolean floating) {
    return floating
        ? Point.Kind.encode(
            size == Long.BYTES ? Double.longBitsToDouble(raw) : Float.intBitsToFloat((int) raw))
        : Probes.extend(raw, size, size >= Integer.BYTES);
  }

  private @Nullable Site siteOf(CodeAddress at, InstructionFacts instruction) {
    InstructionFacts.Addressing target = instruction.firstOperand();
    if (target == InstructionFacts.Addressing.NO_MEMORY
        || target == InstructionFacts.Addressing.BY_RSP
        || instruction.is(
            InstructionKind.CALL,
            InstructionKind.PUSH,
            InstructionKind.COMPARE,
            InstructionKind.TEST)) {
      return null;
    }
    String subject = "store at 0x%x".formatted(at.elfAddress());
    Point.Kind kind =
        instruction.is(InstructionKind.MOVE_FLOAT) ? Point.Kind.FLOATING : Point.Kind.SIGNED;
    return new Site(
        probes.at(at, kind, subject),
        probes.at(at, Point.Kind.ADDRESS, subject),
        probes.at(at, Point.Kind.CHANGE, subject),
        target == InstructionFacts.Addressing.BY_RBP);
  }
}
