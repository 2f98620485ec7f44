package dev.copal.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LazyTest {
  private final AtomicInteger tries = new AtomicInteger();

  @Test
  void manyThreadsComputeItOnce() {
    Lazy<Integer> lazy = new Lazy<>(tries::incrementAndGet);
    assertThat(tries).hasValue(0);
    assertThat(IntStream.range(0, 1000).parallel().map(_ -> lazy.get())).containsOnly(1);
  }

  @Test
  void aCancelledComputationStartsAgain() {
    Lazy<Integer> lazy =
        new Lazy<>(
            () -> {
              int number = tries.incrementAndGet();
              Cancellation.check();
              return number;
            });
    Cancellation cancellation = new Cancellation();
    cancellation.setRequested(true);
    assertThatThrownBy(() -> cancellation.governs(lazy::get))
        .isInstanceOf(CancellationException.class);
    assertThat(lazy.get()).isEqualTo(2);
  }
}
