package dev.copal.diagnosis.check;

import dev.copal.diagnosis.shadow.HeapBlocks;
import dev.copal.diagnosis.shadow.ShadowRegisters;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the check keeps of one thread. */
final class CheckedThread {
  /** A system call that has been entered. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  record Entered(long time, Change.SyscallEntry entry, long[] tags) {}

  /** A call that runs unchecked, and the place of its return address. */
  record Unchecked(LibraryCall call, long returnSlot) {}

  /** What a signal handler has interrupted. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  record Interrupted(
      @Nullable Unchecked unchecked,
      @Nullable Entered syscall,
      ShadowRegisters.Saved shadow,
      long[] values) {}

  final GuestThread id;
  final CheckedSpace space;

  /** Its general registers when it last stopped. */
  final long[] values = new long[Register.RFLAGS];

  /** What to do when each watched return address is used. */
  final Map<Long, Runnable> returns = new HashMap<>();

  /** The latest last. */
  final Deque<Interrupted> interrupted = new ArrayDeque<>();

  ShadowRegisters.@Nullable Saved shadow;
  @Nullable Unchecked unchecked;

  /** Its latest, until it runs on. */
  @Nullable Entered syscall;

  /** That of the {@code new} or {@code delete} which is about to call the allocator. */
  HeapBlocks.@Nullable Family family;

  /** The place of the return address of the arena's function that it is in, or 0. */
  long arenaCall;

  /** Whether it has written past a local variable. Its return addresses then prove nothing. */
  boolean smashedStack;

  /** When it ended itself, or -1. */
  long exitTime = -1;

  /** Whose accesses its own count as. The child of a vfork acts for its parent, which waits. */
  int actor;

  CheckedThread(GuestThread id, CheckedSpace space) {
    actor = id.tid();
    this.id = id;
    this.space = space;
  }
}
