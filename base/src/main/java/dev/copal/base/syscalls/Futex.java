package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Rules.UNKNOWN;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Rules.given;
import static dev.copal.base.syscalls.Rules.ifChanged;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.LONG;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The commands of {@code futex}. */
public final class Futex {
  private static final int PRIVATE = 128;

  /** That and FUTEX_CLOCK_REALTIME. */
  private static final int FLAGS = PRIVATE | 256;

  /** Since Linux 7.2: release the lock too, and clear the robust list's pending entry. */
  private static final int ROBUST_UNLOCK = 512;

  private static final int ROBUST_LIST32 = 1024;

  /** A lock that is not taken may still be left marked as having waiters. */
  private static final Rule LOCK = all(fixed(0, INT), ifChanged(0, INT));

  private static final Rule PENDING_ENTRY =
      call -> {
        int size = call.hasFlag(1, ROBUST_LIST32) ? INT : LONG;
        return all(fixed(4, size), ifChanged(4, size)).enter(call);
      };

  static final Commands COMMANDS =
      new Commands(call -> call.unsigned(1) & ~(FLAGS | ROBUST_UNLOCK | ROBUST_LIST32), UNKNOWN)
          // It changes the word before it looks at the comparison, which may be invalid.
          .on("FUTEX_WAKE_OP=5", all(fixed(4, INT), ifChanged(4, INT)))
          .on("FUTEX_LOCK_PI=6 FUTEX_TRYLOCK_PI=8 FUTEX_LOCK_PI2=13", LOCK)
          .on("FUTEX_UNLOCK_PI=7", all(LOCK, ifRobust(PENDING_ENTRY)))
          .on("FUTEX_WAKE=1 FUTEX_WAKE_BITSET=10", ifRobust(all(LOCK, PENDING_ENTRY)))
          .on("FUTEX_WAIT_REQUEUE_PI=11 FUTEX_CMP_REQUEUE_PI=12", ifChanged(4, INT))
          .nothing("FUTEX_WAIT=0 FUTEX_REQUEUE=3 FUTEX_CMP_REQUEUE=4 FUTEX_WAIT_BITSET=9");

  private static final Set<Long> WAITS = commands("FUTEX_WAIT", "FUTEX_WAIT_BITSET");
  private static final Set<Long> WAKES = commands("FUTEX_WAKE", "FUTEX_WAKE_BITSET");
  private static final Set<Long> PRIORITY_LOCKS =
      commands("FUTEX_LOCK_PI", "FUTEX_LOCK_PI2", "FUTEX_WAIT_REQUEUE_PI");

  private Futex() {}

  private static Rule ifRobust(Rule rule) {
    return given(call -> call.hasFlag(1, ROBUST_UNLOCK), rule);
  }

  /** Whether only threads of the caller's own process can wake it. */
  public static boolean isPrivate(long[] arguments) {
    return (arguments[1] & PRIVATE) != 0;
  }

  /** Whether a call with these arguments is a plain wait with no timeout. */
  public static boolean waitsForEver(long[] arguments) {
    return arguments[3] == 0 && waits(arguments);
  }

  public static boolean waits(long[] arguments) {
    return WAITS.contains(commandOf(arguments));
  }

  public static boolean onlyWakes(long[] arguments) {
    return WAKES.contains(commandOf(arguments));
  }

  private static long commandOf(long[] arguments) {
    return (int) arguments[1] & ~FLAGS;
  }

  private static Set<Long> commands(String... names) {
    return Stream.of(names).map(COMMANDS.numbers()::get).collect(Collectors.toSet());
  }

  /** Whether it waits for a lock with priority inheritance. */
  public static boolean inheritsPriority(long[] arguments) {
    return PRIORITY_LOCKS.contains(commandOf(arguments));
  }
}
