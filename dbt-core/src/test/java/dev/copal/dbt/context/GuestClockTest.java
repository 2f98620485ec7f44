package dev.copal.dbt.context;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class GuestClockTest {
  private long waited = 500;
  private final GuestClock clock = new GuestClock(() -> waited);

  @Test
  void atFirstOnlyWaitingForTheGuestCountsAgainstIt() {
    assertThat(clock.nanosWithoutWarmUp()).isZero();
    clock.start();
    waited += 7;
    clock.without(() -> assertThat(clock.nanosWithoutWarmUp()).isEqualTo(7));
  }

  @Test
  void standsStillUntilItIsStarted() {
    clock.without(() -> {});
    spin();
    assertThat(clock.nanos()).isZero();
  }

  @Test
  void standsStillDuringExcludedWorkAndThenGoesOn() {
    clock.start();
    long during =
        clock.without(
            () -> {
              long before = clock.nanos();
              clock.without(GuestClockTest::spin);
              spin();
              assertThat(clock.nanos()).isEqualTo(before);
              return before;
            });
    spin();
    assertThat(clock.nanos()).isGreaterThan(during);
  }

  private static void spin() {
    for (long start = System.nanoTime(); System.nanoTime() - start < 1000; ) {
      Thread.onSpinWait();
    }
  }
}
