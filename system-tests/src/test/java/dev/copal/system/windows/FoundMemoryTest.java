package dev.copal.system.windows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Guards, droppable and freed pages, copies and secrets that are there when a trace starts. */
class FoundMemoryTest {
  @ParameterizedTest
  @CsvSource({"--from opened, 0", "--keep-last 400k, 300000"})
  void theTraceVerifies(String options, long rounds) throws SQLException {
    Path guest = Guests.executable("windows/found_memory.c");
    String natively = Outcome.of(List.of(guest.toString())).succeeded();
    try (Part part = Part.record(options, guest, rounds)) {
      assertThat(part.outcome().out()).isEqualTo(natively);
      assertThat(part.number("SELECT count(*) FROM syscalls WHERE name = 'memfd_create'"))
          .as("the setting up is not in the trace")
          .isZero();
    }
  }
}
