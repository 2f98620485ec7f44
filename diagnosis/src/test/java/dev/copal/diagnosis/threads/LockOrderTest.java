package dev.copal.diagnosis.threads;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LockOrderTest {
  private final LockOrder order = new LockOrder();
  private long time;

  @Test
  void aCycleNeedsADifferentThreadForEachOfItsEdges() {
    assertThat(take(1, 2, 1)).isEmpty();
    assertThat(take(1, 1, 2)).isEmpty();
    assertThat(take(2, 3, 2)).isEmpty();
    assertThat(take(3, 1, 3)).extracting(LockOrder.Edge::tid).containsExactly(3, 1, 2);
  }

  @Test
  void aLockAroundBothKeepsThemApart() {
    take(1, 2, 9, 1);
    assertThat(take(2, 1, 9, 2)).isEmpty();
  }

  @Test
  void aNewLockAtTheSameAddressIsAnother() {
    take(1, 2, 1);
    order.forget(2, ++time);
    assertThat(take(2, 1, 2)).isEmpty();
  }

  private List<LockOrder.Edge> take(int tid, long lock, long... held) {
    return order.add(
        tid, LongStream.of(held).mapToObj(this::lock).toList(), lock(lock), (_, _) -> true);
  }

  private Locks.Held lock(long address) {
    return new Locks.Held(address, 0, ++time, false);
  }
}
