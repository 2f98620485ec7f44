package dev.copal.diagnosis.narrator;

import dev.copal.diagnosis.findings.Role;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.addresses.Pointee;
import dev.copal.symbols.types.Local;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/** The headings of evidence. */
final class TopicWords {
  private TopicWords() {}

  static String of(Topic topic) {
    return switch (topic) {
      case Topic.OriginOf origin -> origin(origin);
      case Topic.OriginOfFreed _ -> "Where the pointer came from";
      case Topic.PointsTo(long address, Pointee pointee) ->
          Words.hex(address) + " is " + Words.in(pointee);
      case Topic.IsFreedBlock(long address, OptionalLong size) ->
          Words.hex(address) + " is " + freed(size);
      case Topic.IsInOlderBlock(long address, long offset) ->
          Words.hex(address) + " is " + Words.count(offset, "byte") + " into a freed block";
      case Topic.Reallocated(long address, OptionalLong size) ->
          Words.hex(address) + " was in " + freed(size) + ", and has been allocated again";
      case Topic.PastArray(long address, Role slot, long distance, Local array) ->
          "%s, %s, is %s past `%s` (%s)"
              .formatted(
                  Words.hex(address),
                  Words.role(slot),
                  Words.count(distance, "byte"),
                  array.name(),
                  array.type().name());
      case Topic.FailedCall _ -> "The system call behind it";
      case Topic.Threads _ -> "What its threads were doing";
      case Topic.FailedParents(List<ProcessImage> parents) ->
          parents.stream()
              .map(
                  each ->
                      "%s (pid %d)"
                          .formatted(
                              each.executable().substring(each.executable().lastIndexOf('/') + 1),
                              each.pid()))
              .collect(Collectors.joining(", and then ", "After it, ", " failed"));
      case Topic.NoSender _ ->
          "No recorded system call sent it: it came from a timer, a limit, the terminal or another"
              + " process";
    };
  }

  private static String origin(Topic.OriginOf origin) {
    String value =
        origin.pointer()
            ? Words.pointer(origin.value())
            : Words.value(origin.value(), origin.size());
    return "Where "
        + Words.role(origin.role())
        + (origin.role() == Role.NULL_POINTER ? "" : " " + value)
        + " came from"
        + (origin.sources() > 1
            ? "; its bytes have " + origin.sources() + " sources, and this is the last one written"
            : "");
  }

  private static String freed(OptionalLong size) {
    return size.isEmpty() ? "a freed block" : "a freed " + size.getAsLong() + "-byte block";
  }
}
