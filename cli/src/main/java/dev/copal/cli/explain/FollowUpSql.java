package dev.copal.cli.explain;

import dev.copal.diagnosis.findings.FollowUp;
import dev.copal.program.origin.Place;
import java.util.OptionalInt;

/** The SQL that asks a {@link FollowUp}. */
final class FollowUpSql {
  private FollowUpSql() {}

  static String of(FollowUp question) {
    return switch (question) {
      case FollowUp.Origin(Place place, long time) ->
          "SELECT time, function, line, instruction, kind, value FROM " + origin(place, time);
      case FollowUp.Writes(long address, long size, OptionalInt pid) ->
          "SELECT time, function, line, address, value FROM history(0x%x, %d%s)"
              .formatted(address, size, named("pid", pid));
      case FollowUp.Locals(long time, int depth, OptionalInt tid) ->
          "FROM locals_at(%d, depth := %d%s)".formatted(time, depth, named("tid", tid));
    };
  }

  private static String origin(Place place, long time) {
    return switch (place) {
      case Place.InMemory memory ->
          "origin(0x%x, %d, %d)".formatted(memory.address(), memory.size(), time);
      case Place.InRegister part ->
          "register_origin('%s', %d%s%s)"
              .formatted(
                  part.register().name(),
                  time,
                  part.size() == Long.BYTES ? "" : ", size := " + part.size(),
                  part.firstByte() == 0 ? "" : ", register_byte := " + part.firstByte());
    };
  }

  private static String named(String parameter, OptionalInt value) {
    return value.isEmpty() ? "" : ", " + parameter + " := " + value.getAsInt();
  }
}
