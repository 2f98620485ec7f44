package dev.copal.diagnosis.narrator;

import dev.copal.diagnosis.findings.Caveat;
import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.Subject;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.program.names.ShortNames;
import dev.copal.program.names.SourcePlace;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The words for what {@code check} finds. */
final class FindingWords {
  private FindingWords() {}

  /** One sentence, whose subject is the error's line. */
  static String of(Finding finding) {
    Witness error = finding.error();
    Witness cause = finding.cause();
    Subject subject = finding.subject();
    String does = of(error);
    String caused = cause == null ? "" : at(cause.place());
    return switch (finding.kind()) {
      case USE_AFTER_FREE ->
          does
              + ", "
              + within(subject)
              + (cause != null && cause.deed() == Deed.RESETS_ARENA
                  ? " that its arena took back"
                  : " that was freed")
              + caused;
      case DOUBLE_FREE -> does + ", " + name(subject) + " that was already freed" + caused;
      case INVALID_FREE ->
          error.deed() == Deed.FREES_MISMATCHED
              ? does
                  + (error.bytes() == 0
                      ? ", "
                      : " as an object of " + Words.count(error.bytes(), "byte") + ", but it is ")
                  + name(subject)
                  + " that "
                  + (cause == null || cause.callee() == null
                      ? "another kind of function"
                      : cause.callee())
                  + " allocated"
                  + caused
              : does + ", which no allocation returned: it is " + beside(subject, 0);
      case HEAP_OVERFLOW ->
          does
              + ", "
              + beside(subject, error.bytes())
              + (cause != null && cause.deed() == Deed.ALLOCATES ? " allocated" + caused : "");
      case VARIABLE_OVERFLOW -> does + ", " + beside(subject, error.bytes());
      case USE_AFTER_RETURN ->
          does
              + ", "
              + (subject.name() == null ? "in the frame of " : within(subject) + " of ")
              + functionOf(cause)
              + ", which has returned";
      case UNINITIALISED ->
          does
              + ", which was never set: "
              + (subject.sort() == Subject.Sort.STACK
                  ? "it is on the stack of " + functionOf(cause)
                  : subject.name() != null
                          && subject.name().equals(error.expression())
                          && cause != null
                      ? "it is declared" + caused
                      : "it is "
                          + within(subject)
                          + (cause == null
                              ? ""
                              : (subject.sort() == Subject.Sort.BLOCK
                                      ? ", allocated"
                                      : ", declared")
                                  + caused));
      case LEAK ->
          finding.count() == 1
              ? "allocates "
                  + name(subject)
                  + " that nothing points to at the exit"
                  + (error.bytes() > subject.size()
                      ? "; with what it holds, " + Words.count(error.bytes(), "byte") + " are lost"
                      : "")
              : "allocates %s that nothing points to at the exit; with what they hold, %s are lost"
                  .formatted(
                      Words.count(finding.count(), "block"), Words.count(error.bytes(), "byte"));
      case DATA_RACE ->
          does
              + (error.expression() == null ? ", " + within(subject) : "")
              + ", and nothing orders that after "
              + (cause == null
                  ? "another thread's access"
                  : "the "
                      + (cause.deed() == Deed.WRITES ? "write" : "read")
                      + " by thread "
                      + cause.tid()
                      + caused);
      case DEADLOCK -> does + deadlock(finding);
      case BAD_DESCRIPTOR ->
          does
              + " "
              + name(subject)
              + ", which was closed"
              + caused
              + (finding.context().size() > 1 ? "; the number is another file's by now" : "");
    };
  }

  /** A phrase whose subject is the line of its cause. */
  static String ofCause(Finding finding) {
    String use = at(finding.error().place());
    Witness cause = Objects.requireNonNull(finding.cause());
    return switch (finding.kind()) {
      case USE_AFTER_FREE ->
          (cause.deed() == Deed.RESETS_ARENA ? "resets the arena of" : "frees")
              + " a block that is still used"
              + use
              + " (use after free)";
      case USE_AFTER_RETURN ->
          "takes the address of "
              + (finding.subject().name() == null ? "a local variable" : name(finding.subject()))
              + ", which is used"
              + use
              + " after "
              + functionOf(cause)
              + " has returned";
      case UNINITIALISED ->
          (cause.deed() == Deed.DECLARES ? "declares " : "allocates ")
              + (finding.error().expression() == null
                  ? name(finding.subject())
                  : "`" + finding.error().expression() + "`")
              + ", which nothing sets before it is used"
              + use;
      case DEADLOCK ->
          of(cause)
              + ", which thread "
              + finding.error().tid()
              + " waits for"
              + use
              + (finding.context().stream().anyMatch(witness -> witness.deed() == Deed.ENDS)
                  ? ", and its thread ends without releasing it"
                  : "");
      default -> ofRelated(cause);
    };
  }

  private static String deadlock(Finding finding) {
    Witness cause = finding.cause();
    if (cause == null) {
      return ", and no thread is left to end the wait";
    }
    String at = at(cause.place());
    if (finding.error().deed() == Deed.LOCKS_OUT_OF_ORDER) {
      return "; thread " + cause.tid() + " " + of(cause) + at + ", so they can deadlock";
    } else if (cause.tid() == finding.error().tid()) {
      return ", which it took itself" + at;
    }
    boolean ended = finding.context().stream().anyMatch(witness -> witness.deed() == Deed.ENDS);
    return ", which thread "
        + cause.tid()
        + " took"
        + at
        + (ended ? " and still held when it ended" : " and cannot release, as it waits too");
  }

  /** A phrase whose subject is the witness's line. */
  static String of(Witness witness) {
    String it = witness.expression() == null ? null : "`" + witness.expression() + "`";
    String in = Words.around(" in ", witness.callee(), "");
    String value = Objects.requireNonNullElse(it, "a value");
    String object = witness.object() == null ? "it" : lock(witness.object());
    return switch (witness.deed()) {
      case READS -> "reads " + accessed(witness, it) + in + holding(witness);
      case WRITES -> "writes " + accessed(witness, it) + in + holding(witness);
      case ALLOCATES, LOSES -> "allocates it" + Words.around(" with ", witness.callee(), "");
      case FREES, FREES_MISMATCHED ->
          "frees "
              + Objects.requireNonNullElse(it, "a pointer")
              + Words.around(
                  " with ",
                  "free".equals(witness.callee()) && witness.deed() == Deed.FREES
                      ? null
                      : witness.callee(),
                  "");
      case RESETS_ARENA -> "takes it back" + Words.around(" with ", witness.callee(), "");
      case BRANCHES -> "branches" + in + " on " + value;
      case MAKES_ADDRESS -> "makes an address" + in + " from " + value;
      case JUMPS -> "calls or jumps" + in + " through " + value;
      case PASSES ->
          "passes " + value + " to " + Objects.requireNonNullElse(witness.callee(), "the kernel");
      case READS_UNSET ->
          "reads " + Objects.requireNonNullElse(it, "it") + in + " before anything has written it";
      case DECLARES -> "declares it";
      case TAKES_ADDRESS -> "takes its address";
      case RETURNS -> "returns";
      case OPENS -> "opens a file under that number";
      case CLOSES -> "closes";
      case USES_DESCRIPTOR -> "calls " + witness.callee() + " on";
      case LOCKS -> "takes " + object;
      case LOCKS_OUT_OF_ORDER -> "takes " + object + holding(witness);
      case WAITS_FOR_LOCK, WAITS_FOR_THREAD -> "waits for " + object;
      case WAITS -> "waits" + in + " on " + object;
      case ENDS -> "its thread ends";
    };
  }

  /** Likewise, for an event other than the error, which is about the same subject. */
  static String ofRelated(Witness witness) {
    return switch (witness.deed()) {
      case FREES ->
          "frees it"
              + Words.around(
                  " with ", "free".equals(witness.callee()) ? null : witness.callee(), "");
      case CLOSES -> "closes it";
      default -> of(witness);
    };
  }

  private static String accessed(Witness witness, @Nullable String it) {
    String bytes = witness.bytes() == 0 ? "it" : Words.count(witness.bytes(), "byte");
    return it == null
        ? bytes
        : witness.callee() == null || witness.bytes() == 0 ? it : bytes + " at " + it;
  }

  private static String holding(Witness witness) {
    List<Subject> locks = witness.locks();
    return locks == null
        ? ""
        : locks.isEmpty()
            ? " with no lock"
            : locks.stream()
                .map(FindingWords::lock)
                .collect(Collectors.joining(" and ", " while it holds ", ""));
  }

  private static String functionOf(@Nullable Witness witness) {
    String function = witness == null ? null : witness.place().function();
    return function == null ? "a function" : ShortNames.of(function);
  }

  private static String lock(Subject subject) {
    return subject.sort() == Subject.Sort.THREAD
        ? name(subject)
        : subject.name() != null
            ? "`" + subject.name() + (subject.offset() == 0 ? "" : "+" + subject.offset()) + "`"
            : "the one at " + Words.hex(subject.start() + subject.offset());
  }

  private static String name(Subject subject) {
    return switch (subject.sort()) {
      case BLOCK -> "a block of " + Words.count(subject.size(), "byte");
      case LOCAL, GLOBAL ->
          "`"
              + subject.name()
              + "`"
              + (subject.size() == 0 ? "" : " (" + Words.count(subject.size(), "byte") + ")");
      case STACK -> "the stack";
      case MEMORY -> "memory at " + Words.hex(subject.start());
      case DESCRIPTOR -> "descriptor " + subject.start() + Words.around(" (", subject.name(), ")");
      case THREAD -> "thread " + subject.start();
    };
  }

  private static String within(Subject subject) {
    return (subject.sort() == Subject.Sort.STACK
            ? "on "
            : subject.offset() == 0 ? "in " : Words.count(subject.offset(), "byte") + " into ")
        + name(subject);
  }

  private static String beside(Subject subject, long bytes) {
    long past = subject.offset() - subject.size();
    if (subject.offset() < 0) {
      return Words.count(-subject.offset(), "byte") + " before " + name(subject);
    } else if (subject.size() == 0 && subject.sort() != Subject.Sort.BLOCK) {
      return within(subject);
    } else if (past >= 0) {
      return (past == 0 ? "just" : Words.count(past, "byte")) + " past the end of " + name(subject);
    }
    return past + bytes > 0
        ? "which is " + Words.count(past + bytes, "byte") + " too many for " + name(subject)
        : within(subject);
  }

  static String of(Caveat caveat) {
    return switch (caveat) {
      case NO_ALLOCATOR ->
          "a process has a heap but no function named malloc, as in a stripped static program, so"
              + " its blocks were not checked";
      case THREADS_WITHOUT_SOURCE ->
          "threads shared words in code that has no debug information or source, where atomics look"
              + " like plain accesses; those were not taken for races";
      case GO -> "Go code was not checked: it has a heap, stacks and threads of its own";
      case STARTS_LATE ->
          "the trace starts late, so blocks, values and locks from before it were not checked";
      case NO_EXIT ->
          "the trace has no exit of the program, so it was not searched for leaks; `copal why`"
              + " explains how the trace ends";
      case TOO_MANY_FINDINGS -> "errors at more than 1,000 places were left out";
      case TOO_MANY_VARIABLES ->
          "the program takes the addresses of more than 131,072 variables, and the later ones were"
              + " not checked";
    };
  }

  private static String at(SourcePlace place) {
    return place.file() != null ? Words.at(place) : Words.around(" in ", place.function(), "");
  }
}
