package dev.copal.diagnosis.anomalies;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ValueRangeTest {
  private static ValueRange learned(long[]... runs) {
    ValueRange all = new ValueRange();
    for (long[] values : runs) {
      ValueRange run = new ValueRange();
      Arrays.stream(values).forEach(run::add);
      all.addRun(run);
    }
    return all;
  }

  @Test
  void aValueIsAllowedWithinTheRangeAndWithTheFixedBits() {
    ValueRange sizes = learned(new long[] {8, 16}, new long[] {32, 40});
    assertThat(LongStream.range(0, 100).filter(sizes::allows))
        .containsExactly(8L, 16L, 24L, 32L, 40L);
    assertThat(sizes.breaksLowBits(12)).isTrue();
    assertThat(sizes.breaksLowBits(64)).isFalse();
  }

  @Test
  void runsAreCountedAtEachBoundAndOneWithoutValuesIsNot() {
    ValueRange range =
        learned(new long[] {1, 9}, new long[] {0, 9}, new long[0], new long[] {2, 7});
    assertThat(List.of(range.runs, range.runsAtLowest, range.runsAtHighest))
        .containsExactly(3, 1, 2);
    assertThat(List.of(range.commonLowest, range.commonHighest)).containsExactly(2L, 7L);
  }

  @Test
  void aSavedRangeIsReadBackWhole() throws IOException {
    ValueRange range = learned(new long[] {-3, 9}, new long[] {1, 9, 4});
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    range.write(new DataOutputStream(bytes));
    assertThat(ValueRange.read(new DataInputStream(new ByteArrayInputStream(bytes.toByteArray()))))
        .usingRecursiveComparison()
        .isEqualTo(range);
  }
}
