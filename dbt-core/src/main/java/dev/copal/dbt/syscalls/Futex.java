package dev.copal.dbt.syscalls;

import static dev.copal.dbt.syscalls.Rules.UNKNOWN;
import static dev.copal.dbt.syscalls.Rules.all;
import static dev.copal.dbt.syscalls.Rules.fixed;
import static dev.copal.dbt.syscalls.Rules.ifChanged;
import static dev.copal.dbt.syscalls.Sizes.INT;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The commands of {@code futex}. */
public final class Futex {
  /** FUTEX_PRIVATE_FLAG and FUTEX_CLOCK_REALTIME. */
  private static final int FLAGS = 128 | 256;

  /** A lock that is not taken may still be left marked as having waiters. */
  static final Commands COMMANDS =
      new Commands(call -> call.unsigned(1) & ~FLAGS, UNKNOWN)
          .on("FUTEX_WAKE_OP=5", fixed(4, INT))
          .on(
              "FUTEX_LOCK_PI=6 FUTEX_UNLOCK_PI=7 FUTEX_TRYLOCK_PI=8 FUTEX_LOCK_PI2=13",
              all(fixed(0, INT), ifChanged(0, INT)))
          .on("FUTEX_WAIT_REQUEUE_PI=11 FUTEX_CMP_REQUEUE_PI=12", ifChanged(4, INT))
          .nothing(
              """
              FUTEX_WAIT=0 FUTEX_WAKE=1 FUTEX_REQUEUE=3 FUTEX_CMP_REQUEUE=4 FUTEX_WAIT_BITSET=9
              FUTEX_WAKE_BITSET=10
              """);

  private static final Set<Long> WAITS =
      Stream.of("FUTEX_WAIT", "FUTEX_WAIT_BITSET")
          .map(COMMANDS.numbers()::get)
          .collect(Collectors.toSet());

  private Futex() {}

  /** Whether a call with these arguments is a plain wait with no timeout. */
  public static boolean waitsForEver(long[] arguments) {
    return arguments[3] == 0 && WAITS.contains((long) ((int) arguments[1] & ~FLAGS));
  }
}
