package dev.copal.program.time;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.program.time.RealTime.Reading;
import java.util.List;
import org.junit.jupiter.api.Test;

class RealTimeTest {
  @Test
  void ticksBetweenTwoReadingsAreEvenlySpaced() {
    Reading first = new Reading(10, 1000, -1);
    assertThat(RealTime.interpolate(first, new Reading(20, 2000, -1), 13)).hasValue(1300);
    assertThat(RealTime.interpolate(first, null, 10)).hasValue(1000);
    assertThat(RealTime.interpolate(first, null, 11)).isEmpty();
  }

  @Test
  void theLastReadingOfATickCounts() {
    List<Reading> readings =
        List.of(new Reading(5, 1, -1), new Reading(5, 2, 7), new Reading(6, 3, -1));
    assertThat(RealTime.countUpTo(readings, 5)).isEqualTo(2);
    assertThat(RealTime.countUpTo(readings, 4)).isZero();
  }
}
