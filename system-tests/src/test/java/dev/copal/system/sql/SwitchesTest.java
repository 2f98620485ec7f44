package dev.copal.system.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Recording;
import org.junit.jupiter.api.Test;

/** The time after a thread's tick is still that thread's, although another may run next. */
class SwitchesTest {
  private final Recording recording = Recording.ofGuest("sql/two_counters.c");

  @Test
  void theTimeAfterATurnIsInItsThread() {
    assertThat(
            recording.query(
                """
                SELECT count(*) > 6, count(*) FILTER (
                  value_at(address_of('counter'), 8, last_time + 1)
                    IS DISTINCT FROM value_at(address_of('counter'), 8, last_time + 1, pid := pid)
                  OR register_at('rsp', last_time + 1)
                    IS DISTINCT FROM register_at('rsp', last_time + 1, tid := tid))
                FROM turns
                """))
        .containsExactly("true,0");
  }

  @Test
  void noWriteComesJustBeforeAnotherThreadsTick() {
    assertThat(
            recording.query(
                """
                WITH writes AS (SELECT time, tid FROM memory_writes UNION ALL SELECT time, tid FROM register_writes)
                SELECT count(*) FROM writes w JOIN turns t ON t.first_time = w.time + 1 AND t.tid <> w.tid
                """))
        .containsExactly("0");
  }
}
