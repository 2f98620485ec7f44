package dev.copal.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelChecksTest {
  @ParameterizedTest
  @CsvSource({"4.19.0-27-amd64,FAILED", "5.8.18,FAILED", "5.9,OK", "5.15.0,OK", "6.1.0+,OK"})
  void comparesKernelVersionsAsNumbers(String release, Observation.Level level) {
    assertThat(KernelChecks.version(release).level()).isEqualTo(level);
  }
}
