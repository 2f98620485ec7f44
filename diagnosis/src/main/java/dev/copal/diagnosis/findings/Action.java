package dev.copal.diagnosis.findings;

import dev.copal.program.addresses.Pointee;
import dev.copal.program.names.SourcePlace;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * What the program did at a {@link Moment}. Where an action has a {@code library}, that is the
 * function which did it on the program's behalf, or null if the program's own code did.
 */
public sealed interface Action {
  /** The actions that have no particulars. */
  enum Plain implements Action {
    PANICS,
    DESTROYS_RUNNING_THREAD,
    RUNS_TRAP,
    /** It accesses an address that the compiler worked out. */
    USES_CONSTANT_ADDRESS,
    BREAKS_PIPE,
    FREES,
    FREES_AGAIN,
    FREES_INVALID_POINTER,
    TESTS_FOR_NULL,
    /** Stands for the middle of a long chain of copies. */
    MORE_COPIES
  }

  record Calls(String function) implements Action {}

  /** It makes an error that {@code check} finds. */
  record Errs(Finding finding) implements Action {}

  /** It is the cause of one, as a free is of a use after it. */
  record Causes(Finding finding) implements Action {}

  /** It keeps only some bytes of a good pointer. */
  record CutsPointer(long pointer, int bytes) implements Action {}

  record RunsOffEnd(String function) implements Action {}

  /** {@code call} is as strace prints it. */
  record FailsCall(String call) implements Action {}

  /** A thread is in a system call that has not returned. */
  record Blocks(int tid, String call) implements Action {}

  record Runs(int tid) implements Action {}

  /** It throws an exception, which destroys something whose destructor then ends the program. */
  record ThrowsPast(SourcePlace destroyed) implements Action {}

  /** A check of {@code _FORTIFY_SOURCE} refuses the call. */
  record MakesRefusedCall(@Nullable String library) implements Action {}

  record Throws(@Nullable String library) implements Action {}

  record Accesses(Fault.BadAccess access) implements Action {}

  record Recurses(int times) implements Action {}

  record TakesFrame(long bytes) implements Action {}

  /** {@code otherPid} is empty if the process signalled itself. */
  record SendsSignal(OptionalInt otherPid, String systemCall) implements Action {}

  /** Which of the blocks in an explanation is meant. */
  enum Which {
    ONLY,
    REUSED
  }

  record Allocates(Which which, boolean beforeTrace) implements Action {}

  record FreesTwice(SourcePlace firstFree) implements Action {}

  record FreesUsedBlock(SourcePlace use) implements Action {}

  /** It writes outside any live block, to a word that the allocator later reads. */
  record DamagesHeap(@Nullable String library) implements Action {}

  /** It allocates a block, in which an offset is later read before it is written. */
  record LeavesUnset(long offset) implements Action {}

  record ReadsUnsetLocal(Pointee variable, @Nullable String function) implements Action {}

  record OverwritesPointer(@Nullable String library, Pointee where) implements Action {}

  record OverwritesFrame(@Nullable String library, Role slot, @Nullable String function)
      implements Action {}

  /** {@code name} is that of the mapping, and may be empty. */
  record Unmaps(@Nullable String library, String name, SourcePlace use) implements Action {}

  /** How the instruction that made a bad value did so. */
  enum Making {
    SET,
    COMPUTED,
    BY_KERNEL
  }

  record Makes(Role role, Making making) implements Action {}

  /** It clears a whole object, in which nothing sets a pointer afterwards. */
  record Clears(Role role) implements Action {}

  /** It changes a length after the index into it was made. */
  record ShrinksUnderIndex(@Nullable String library) implements Action {}

  record GetsFrom(Role role, String library) implements Action {}

  record ReadsUnwritten(Role role, Pointee where) implements Action {}

  /**
   * This made the newest of several values, and those from the other places could be the wrong one.
   */
  record Doubtful(Action newest, List<SourcePlace> others) implements Action {}

  /** What one source line did with a value on its way: where it got it, then where it left it. */
  record Handles(List<Handling> parts) implements Action {}
}
