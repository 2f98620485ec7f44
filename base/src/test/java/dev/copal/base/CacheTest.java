package dev.copal.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CacheTest {
  private static final int MEGABYTE = 1 << 20;
  private final MemoryBudget budget = new MemoryBudget(10 * MEGABYTE);
  private final Cache<Integer, String> cache = budget.newCache(_ -> MEGABYTE);

  @Test
  void cachesShareOneBudgetButNotTheirKeys() {
    Cache<Integer, String> other = budget.newCache(_ -> MEGABYTE);
    for (int key = 0; key < 50; key++) {
      assertThat(cache.get(key, _ -> "one")).isEqualTo("one");
      assertThat(other.get(key, _ -> "other")).isEqualTo("other");
    }
    long kept =
        Stream.of(cache, other)
            .flatMap(each -> IntStream.range(0, 50).mapToObj(each::find))
            .filter(Objects::nonNull)
            .count();
    assertThat(kept).as("the budget, and the newest of each").isBetween(5L, 12L);
  }

  @Test
  void theNewestValueIsKeptEvenIfItExceedsTheBudget() {
    Cache<Integer, String> large = budget.newCache(_ -> 100L * MEGABYTE);
    assertThat(large.get(1, _ -> "first")).isEqualTo(large.get(1, _ -> "again"));
    assertThat(large.get(2, _ -> "second")).isEqualTo("second");
    assertThat(large.find(1)).isNull();
  }

  @Test
  void aValueThatDoesNotSufficeIsReplaced() {
    assertThat(cache.get(1, _ -> "part")).isEqualTo("part");
    assertThat(cache.get(1, "whole"::equals, _ -> "whole")).isEqualTo("whole");
    assertThat(cache.find(1)).isEqualTo("whole");
  }

  @Test
  void aFailureIsNotKept() {
    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                cache.get(
                    1,
                    _ -> {
                      throw new IllegalStateException();
                    }));
    assertThat(cache.get(1, _ -> "later")).isEqualTo("later");
  }

  @Test
  void aThreadThatWaitsForAnotherCanBeCancelled() {
    CompletableFuture<Void> started = new CompletableFuture<>();
    CompletableFuture<String> value = new CompletableFuture<>();
    CompletableFuture<String> first =
        CompletableFuture.supplyAsync(
            () ->
                cache.get(
                    1,
                    _ -> {
                      started.complete(null);
                      return value.join();
                    }));
    started.join();
    Cancellation cancellation = new Cancellation();
    cancellation.setRequested(true);
    assertThatThrownBy(() -> cancellation.governs(() -> cache.get(1, _ -> "second")))
        .isInstanceOf(CancellationException.class);
    value.complete("first");
    assertThat(cache.get(1, _ -> "third")).isEqualTo(first.join()).isEqualTo("first");
  }
}
