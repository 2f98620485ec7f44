package dev.copal.diagnosis.narrator;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Fault;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.Handling;
import dev.copal.diagnosis.findings.Operand;
import dev.copal.diagnosis.findings.Role;
import dev.copal.program.addresses.Pointee;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The words for what the program did at a moment. */
final class ActionWords {
  private ActionWords() {}

  static String of(Action action) {
    return switch (action) {
      case Action.Plain plain -> plain(plain);
      case Action.Calls(String function) -> "calls " + function;
      case Action.Errs(Finding finding) -> FindingWords.of(finding);
      case Action.Causes(Finding finding) -> FindingWords.ofCause(finding);
      case Action.CutsPointer(long pointer, int bytes) ->
          "keeps only %d bits of the pointer %s".formatted(bytes * Byte.SIZE, Words.hex(pointer));
      case Action.RunsOffEnd(String function) -> function + " runs off its end without returning";
      case Action.FailsCall(String call) -> "a system call fails: " + call;
      case Action.Blocks(int tid, String call) -> "thread " + tid + " waits in " + call;
      case Action.Runs(int tid) -> "thread " + tid + " runs";
      case Action.ThrowsPast(SourcePlace destroyed) ->
          "throws the exception, which unwinds into std::terminate" + Words.at(destroyed);
      case Action.MakesRefusedCall call ->
          "does what " + Objects.requireNonNullElse(call.library(), "libc") + " refused";
      case Action.Throws thrown ->
          Words.around("calls ", thrown.library(), ", which ") + "throws it";
      case Action.Accesses(Fault.BadAccess access) -> "makes " + FailureWords.of(access);
      case Action.Recurses(int times) ->
          "recursion: this call is on the stack " + Words.count(times, "time");
      case Action.TakesFrame(long bytes) -> "its frame takes " + Words.count(bytes, "byte");
      case Action.SendsSignal(OptionalInt pid, String call) ->
          (pid.isEmpty() ? "" : "pid " + pid.getAsInt() + " ") + "sends it with " + call;
      case Action.Allocates(Action.Which which, boolean beforeTrace) ->
          allocated(which) + (beforeTrace ? " before the recording started" : "");
      case Action.FreesTwice(SourcePlace first) ->
          "frees a block that was already freed" + Words.at(first);
      case Action.FreesUsedBlock(SourcePlace use) ->
          "frees a block that is still used" + Words.at(use) + " (use after free)";
      case Action.DamagesHeap write ->
          by(write.library())
              + "writes outside any live block, to a word that the allocator then reads";
      case Action.LeavesUnset(long offset) ->
          "allocates a block in which nothing sets offset " + offset + " before it is read";
      case Action.ReadsUnsetLocal read ->
          "reads %s, which %s never set"
              .formatted(
                  read.variable() instanceof Pointee.InLocal
                      ? Words.name(read.variable())
                      : "a variable",
                  Objects.requireNonNullElse(read.function(), "its function"));
      case Action.OverwritesPointer write ->
          by(write.library()) + "overwrites the pointer that is " + Words.in(write.where());
      case Action.OverwritesFrame write ->
          by(write.library())
              + "overwrites "
              + Words.role(write.slot())
              + Words.around(" of ", write.function(), "");
      case Action.Unmaps call ->
          by(call.library())
              + "takes away "
              + (call.name().isEmpty() ? "memory" : call.name())
              + ", which is still used"
              + Words.at(call.use());
      case Action.Makes(Role role, Action.Making making) -> Words.role(role) + made(making);
      case Action.Clears(Role role) ->
          "clears the object, and nothing sets " + Words.role(role) + " in it before its use";
      case Action.ShrinksUnderIndex shrinks ->
          by(shrinks.library()) + "changes the length after the index was made";
      case Action.GetsFrom(Role role, String library) ->
          Words.role(role) + " comes from " + library;
      case Action.ReadsUnwritten(Role role, Pointee where) ->
          "reads %s from %s, which the program never wrote"
              .formatted(Words.role(role), Words.name(where));
      case Action.Doubtful(Action newest, List<SourcePlace> others) ->
          "%s; or else the fault is at %s"
              .formatted(
                  of(newest),
                  others.stream().map(Words::line).distinct().collect(Collectors.joining(" and ")));
      case Action.Handles(List<Handling> parts) ->
          parts.stream().map(ActionWords::handling).collect(Collectors.joining("; "));
    };
  }

  private static String plain(Action.Plain action) {
    return switch (action) {
      case PANICS -> "panics";
      case DESTROYS_RUNNING_THREAD -> "destroys a std::thread that was neither joined nor detached";
      case RUNS_TRAP -> "runs the trap";
      case USES_CONSTANT_ADDRESS ->
          "the compiler knew the address, so the trace cannot show where it was set";
      case BREAKS_PIPE -> "writes to a pipe or socket that has no reader";
      case FREES -> "freed";
      case FREES_AGAIN -> "freed again";
      case FREES_INVALID_POINTER -> "frees a pointer that no allocation returned";
      case TESTS_FOR_NULL -> "finds that the pointer is null, and it is used later all the same";
      case MORE_COPIES -> "(more copies)";
    };
  }

  private static String by(@Nullable String library) {
    return Words.around("", library, " ");
  }

  private static String allocated(Action.Which which) {
    return switch (which) {
      case ONLY -> "allocated";
      case REUSED -> "allocated again";
    };
  }

  private static String made(Action.Making making) {
    return switch (making) {
      case SET -> " is set here";
      case COMPUTED -> " is computed here";
      case BY_KERNEL -> " comes from the kernel";
    };
  }

  private static String handling(Handling part) {
    return switch (part) {
      case Handling.Made made -> source(made);
      case Handling.Read(Pointee from, String expression) ->
          "read from " + (expression != null ? "`" + expression + "`" : Words.name(from));
      case Handling.Sent(OriginStep step) -> "passed by " + step.note();
      case Handling.Received(OriginStep step) -> String.valueOf(step.note());
      case Handling.Stored stored ->
          "stored "
              + (stored.expression() != null
                  ? "in `" + stored.expression() + "`"
                  : Words.in(stored.to()))
              + Words.around(" by ", stored.library(), "");
      case Handling.Moved(Place to) ->
          to instanceof Place.InRegister register
              ? "passed on in " + register.register().name()
              : "passed on";
    };
  }

  private static String source(Handling.Made made) {
    OriginStep step = made.step();
    String in = Words.around(" in ", made.library(), "");
    return switch (step.kind()) {
      case CONSTANT ->
          step.note() != null ? step.note() + in : "a constant" + in + ": " + step.instruction();
      case COMPUTED -> "computed" + in + ": " + step.instruction() + inputs(made.inputs());
      case SYSCALL -> "from the kernel: " + step.note();
      case FILE -> "from the file " + step.note();
      case UNKNOWN -> "cannot tell: " + step.note();
      default -> Objects.requireNonNullElse(step.note(), "made by the kernel");
    };
  }

  private static String inputs(List<Operand> inputs) {
    StringJoiner text = new StringJoiner(" and ", ", from ", "").setEmptyValue("");
    for (Operand input : inputs) {
      String name =
          input.pointee() != null ? "[" + Words.name(input.pointee()) + "]" : input.register();
      text.add(name + " = " + Words.value(input.value().orElse(0), input.place().size()));
    }
    return text.toString();
  }
}
