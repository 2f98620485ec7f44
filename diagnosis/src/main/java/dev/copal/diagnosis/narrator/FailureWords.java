package dev.copal.diagnosis.narrator;

import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.findings.Fault;

/** The words for how a process ended. */
final class FailureWords {
  private static final String ALLOCATOR = "the allocator stopped the program";

  private FailureWords() {}

  static String of(Failure failure) {
    return switch (failure) {
      case Failure.Exited(int status) -> "no crash: it exited with status " + status;
      case Failure.StillRunning _ ->
          "no crash was recorded: it was still running when the trace ended";
      case Failure.Panic(String language, String message) ->
          "a " + language + " panic" + (message.isEmpty() ? "" : ": " + message);
      case Failure.SanitizerReport(String summary) ->
          "a sanitizer stopped the program" + (summary.isEmpty() ? "" : ": " + summary);
      case Failure.Deadlock _ -> "a deadlock";
      case Failure.AskedTime _ -> "how the program came here";
      case Failure.AskedValue(String expression, String value) ->
          "why `" + expression + "` is " + value;
      case Failure.AskedOutput(String line) -> "why it printed \"" + line + "\"";
      case Failure.Signalled(String signal, Fault fault) -> signal + ": " + of(fault);
    };
  }

  static String of(Fault fault) {
    return switch (fault) {
      case Fault.Plain plain -> plain(plain);
      case Fault.BadAccess access ->
          (access.write() ? "a write to " : "a read of ")
              + Words.pointer(access.address())
              + Words.around(" in ", access.library(), "")
              + ", "
              + trouble(access.trouble());
      case Fault.Misaligned(String instruction, long address) ->
          instruction + " needs an aligned address, not " + Words.hex(address);
      case Fault.Unsupported(String instruction) -> "this CPU does not run " + instruction;
      case Fault.Refused(String instruction) -> instruction + " was refused";
      case Fault.FloatingPoint(String instruction) ->
          "a floating-point exception in " + instruction;
      case Fault.NoCode(long pc) -> "there is no code to run at " + Words.hex(pc);
      case Fault.BadReturn(long target) ->
          "a return to " + Words.pointer(target) + ", which is not where the call came from";
      case Fault.BadCall(long target) ->
          target == 0
              ? "a call through a null function pointer"
              : "a call through a bad function pointer, " + Words.pointer(target);
      case Fault.StackOverflow(long bytes, int frames) ->
          "stack overflow, with %s in %s"
              .formatted(Words.count(bytes, "byte"), Words.count(frames, "frame"));
      case Fault.SmashedCanary smashed ->
          "the stack protector found that the stack"
              + Words.around(" of ", smashed.function(), "")
              + " was overwritten";
      case Fault.Assertion(String condition) -> "the assertion `" + condition + "` failed";
      case Fault.UncaughtException(String type) -> "an uncaught C++ exception of type " + type;
      case Fault.TerminateWhileUnwinding(String type) ->
          "std::terminate was called while an exception of type " + type + " unwound the stack";
      case Fault.Abort abort ->
          abort.function() == null
              ? "sent by the process itself"
              : abort.function() + " was called";
    };
  }

  private static String plain(Fault.Plain fault) {
    return switch (fault) {
      case KILLED -> "the process was killed";
      case BREAKPOINT -> "a breakpoint instruction";
      case TRAP -> "a trap, from __builtin_trap or code that the compiler proved undefined";
      case DIVISION_BY_ZERO -> "division by zero";
      case DIVISION_OVERFLOW -> "a division whose result does not fit";
      case FORTIFY_CHECK -> "a check of _FORTIFY_SOURCE failed";
      case ALLOCATOR_ABORT -> ALLOCATOR;
      case DOUBLE_FREE -> ALLOCATOR + " for a double free";
      case INVALID_FREE -> ALLOCATOR + " for a free of an invalid pointer";
      case CORRUPTED_HEAP -> ALLOCATOR + " for a corrupted heap";
    };
  }

  private static String trouble(Fault.Trouble trouble) {
    return switch (trouble) {
      case NULL_POINTER -> "through a null pointer";
      case UNMAPPED -> "where nothing is mapped";
      case UNBACKED -> "which its file or device does not back";
      case READ_ONLY -> "which is read-only";
      case PROTECTED -> "which is protected";
    };
  }
}
