package dev.copal.diagnosis.narrator;

import dev.copal.diagnosis.diff.Divergence;
import dev.copal.diagnosis.diff.Excuse;
import dev.copal.diagnosis.diff.Outcome;
import dev.copal.diagnosis.diff.Spot;
import dev.copal.diagnosis.findings.Operand;
import dev.copal.index.lookup.Tick;
import dev.copal.program.addresses.Pointee;
import dev.copal.program.names.ShortNames;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Register;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The words for where two runs differ. */
final class DiffWords {
  private static final long LARGEST_DECIMAL = 1L << 32;

  private DiffWords() {}

  static String of(Divergence divergence) {
    String what =
        switch (divergence.kind()) {
          case PATH -> "the paths part in ";
          case END -> "one run ends after ";
          case KILLED -> "one run gets no further than ";
          case OUTPUT -> "the output differs, from ";
          case STATUS -> "the exit status differs, from ";
        };
    return of(divergence.who()) + ": " + what + of(divergence.first().spot());
  }

  static String of(Divergence.ThreadName thread) {
    return (thread.process() ? "process " : "thread ") + thread.path();
  }

  static String of(Spot spot) {
    return place(spot.place(), spot.elfAddress());
  }

  static String of(Divergence.Decider decider) {
    return switch (decider) {
      case Divergence.Decider.Instruction(String text, Spot spot) -> text + " in " + of(spot);
      case Divergence.Decider.InRuntime(boolean afterReturn) ->
          "the runtime, after this " + (afterReturn ? "return" : "call");
    };
  }

  static String of(Outcome outcome) {
    return switch (outcome) {
      case Outcome.GoesOn on ->
          Words.around("gets ", on.signal(), " and ") + "goes on to " + of(on.next());
      case Outcome.EndsThread _ -> "ends this thread";
      case Outcome.Ends ends ->
          status(ends.status())
              + (ends.fault() == null
                  ? ""
                  : " in " + of(ends.fault()) + ", at time " + ends.fault().time())
              + Words.around(" while this thread waits in ", ends.waitingIn(), "");
      case Outcome.Writes write ->
          "writes \"%s%s%s\" to %s"
              .formatted(
                  write.moreBefore() ? "..." : "",
                  write.text(),
                  write.moreAfter() ? "..." : "",
                  destination(write.descriptor()));
      case Outcome.WritesNoMore(int descriptor) -> "writes no more to " + destination(descriptor);
    };
  }

  static String of(Divergence.Hop hop) {
    return switch (hop) {
      case Divergence.Hop.Gap gap -> "(" + gap.count() + " more steps)";
      case Divergence.Hop.Write write -> {
        boolean flags =
            write.to().place() instanceof Place.InRegister part
                && part.register().slot() == Register.RFLAGS;
        yield "%s%s (%s%s%s)"
            .formatted(
                write.spot() == null ? "" : of(write.spot()) + "  ",
                flags ? "the flags" : of(write.to()),
                write.step().kind().name().toLowerCase(Locale.ROOT),
                write.from() == null ? "" : " from " + name(write.from()),
                Words.around(": ", write.step().note(), ""));
      }
    };
  }

  static String of(Divergence.Remark remark) {
    return switch (remark) {
      case Divergence.Remark.CalledFrom(SourcePlace caller) -> "called from " + place(caller, 0);
      case Divergence.Remark.FailedCall failed ->
          "%s%s failed with errno %d at time %d"
              .formatted(
                  failed.call().entry().name(),
                  Words.around("(\"", failed.path(), "\")"),
                  failed.errno(),
                  failed.call().time());
      case Divergence.Remark.LostUpdate(Spot write, Operand variable, long readTime, Tick lost) ->
          "lost update: in %s, tid %d read %s at time %d and wrote it at time %d, over what tid %d wrote at time %d"
              .formatted(
                  of(write),
                  write.tid(),
                  name(variable),
                  readTime,
                  write.time(),
                  lost.thread().tid(),
                  lost.time());
    };
  }

  /** Small numbers are in decimal, and signed if they are as wide as an int. */
  static String of(Operand operand) {
    if (operand.value().isEmpty()) {
      return name(operand) + " = unknown";
    }
    long value = operand.value().getAsLong();
    long signed = operand.place().size() == Integer.BYTES ? (int) value : value;
    return name(operand)
        + " = "
        + (signed > -LARGEST_DECIMAL && signed < LARGEST_DECIMAL
            ? Long.toString(signed)
            : Words.hex(value));
  }

  static String of(Excuse excuse) {
    return switch (excuse) {
      case ONLY_IN_FIRST -> "threads that only the first run has, not compared";
      case ONLY_IN_SECOND -> "threads that only the second run has, not compared";
      case ALREADY_UNDER_WAY ->
          "threads that were already under way when recording began, not compared";
      case UNPAIRED_FUNCTION -> "functions that only one trace calls from outside, not compared";
      case TOO_MANY_PATHS -> "calls beyond a million different paths, not compared";
      case OUTSIDE_CALLS ->
          "traces that start at unrelated points, compared only by the calls that start in them";
      case SHORTER_TRACE -> "threads compared only as far as the shorter trace goes";
      case GOT_FURTHER -> "threads that had got further in one run when their process ended";
      case PARTIAL_OUTPUT -> "outputs compared only in part, being over 32 MB or not in the trace";
      case END_NOT_RECORDED -> "processes whose end is not in both traces";
      case LINES_IN_ANY_ORDER ->
          "outputs of several threads whose lines were compared in any order";
      case UNPAIRED_HANDLER -> "runs of signal handlers that only one trace has";
      case OTHER_HANDLER -> "signals that went to different handlers";
      case RUNTIME_DETOUR ->
          "stretches of different length in the loader, the runtime libraries or generated code";
      case LIBRARY_DETOUR -> "different paths through C++ or Rust library code that met again";
      case PRINTED_PATH -> "paths of the program in the output";
      case PRINTED_ADDRESS -> "addresses in the output";
      case PRINTED_ID -> "process ids in the output";
      case PRINTED_CLOCK -> "clock readings in the output";
    };
  }

  private static String name(Operand operand) {
    if (operand.pointee() instanceof Pointee.InSymbol(String symbol, long offset)) {
      return symbol + (offset == 0 ? "" : "+" + offset);
    }
    return operand.place() instanceof Place.InMemory memory
        ? "[" + Words.hex(memory.address()) + "]"
        : String.valueOf(operand.register());
  }

  private static String place(SourcePlace place, long elfAddress) {
    String function = place.function();
    return (function == null ? "" : ShortNames.of(function) + " at ") + place.brief(elfAddress);
  }

  private static String status(Outcome.@Nullable Status status) {
    return switch (status) {
      case null -> "ends";
      case Outcome.Status.Exit(int code) -> "exits with status " + code;
      case Outcome.Status.Killed(String signal) -> "is killed by " + signal;
    };
  }

  private static String destination(int descriptor) {
    return descriptor == Outcome.OTHER_DESCRIPTORS
        ? "a file, pipe or socket"
        : "descriptor " + descriptor;
  }
}
