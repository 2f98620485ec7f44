package dev.copal.diagnosis.anomalies;

import dev.copal.program.names.CodeAddress;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Replay;
import dev.copal.x86.InstructionFacts;
import dev.copal.x86.InstructionKind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Watches the flags for a comparison that meets its boundary, and for a result that wraps. */
final class Arithmetic {
  private static final long CARRY = 1;
  private static final long ZERO = 1 << 6;
  private static final long OVERFLOW = 1 << 11;

  private record Flag(long mask, Probe probe) {}

  private final Probes probes;
  private final InstructionSites<List<Flag>> sites;

  Arithmetic(Probes probes) {
    this.probes = probes;
    sites = new InstructionSites<>(probes, this::flagsOf);
  }

  void scan(Replay replay, long segmentStart) {
    Effects rows = replay.registerWrites();
    for (int row = 0; row < rows.count(); row++) {
      List<Flag> flags =
          rows.address(row) == Register.RFLAGS
              ? sites.at(replay.timeline().block(rows.blockNumber(row)), rows.instruction(row))
              : null;
      if (flags != null) {
        for (Flag flag : flags) {
          boolean set = (rows.value(row) & flag.mask()) != 0;
          flag.probe().see(Point.Kind.sort(set), segmentStart + rows.tick(row));
        }
      }
    }
  }

  private @Nullable List<Flag> flagsOf(CodeAddress at, InstructionFacts instruction) {
    String subject = "%s at 0x%x".formatted(instruction.name(), at.elfAddress());
    // Counters that threads share come in any order.
    return switch (instruction.locked() ? InstructionKind.OTHER : instruction.kind()) {
      case COMPARE -> List.of(new Flag(ZERO, probes.at(at, Point.Kind.EQUALITY, subject)));
      case ADD, SIGNED_MULTIPLY, NEGATE ->
          List.of(new Flag(OVERFLOW, probes.at(at, Point.Kind.OVERFLOW, subject)));
      case SUBTRACT ->
          List.of(
              new Flag(OVERFLOW, probes.at(at, Point.Kind.OVERFLOW, subject)),
              new Flag(CARRY, probes.at(at, Point.Kind.BORROW, subject)));
      default -> null;
    };
  }
}
