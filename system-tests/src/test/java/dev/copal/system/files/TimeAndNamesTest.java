package dev.copal.system.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.sql.text.SqlScript;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Rows;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Real time against the guest's own clock, the names of threads, and the guide's recipes. */
class TimeAndNamesTest {
  private static Recording run() {
    return Recording.ofGuest("files/names_and_sleep.c");
  }

  @Test
  void aSleepLiesBetweenTheGuestsReadingsOfTheClock() {
    String[] read = run().outcome().succeeded().strip().split(" ", -1);
    assertThat(
            run()
                .query(
                    """
                    SELECT epoch_us(wall_time(time)) >= %1$s, epoch_us(wall_time(end_time)) <= %2$s,
                      duration_ns BETWEEN 1e9 AND (%2$s - %1$s) * 1000,
                      time_at(wall_time(time) + INTERVAL 500 MILLISECOND) = end_time
                    FROM syscalls WHERE name = 'clock_nanosleep'
                    """
                        .formatted(read[0], read[1])))
        .containsExactly("true,true,true,true");
  }

  @Test
  void theClockCoversTheTraceAndNeverGoesBack() {
    assertThat(
            run()
                .query(
                    """
                    SELECT bool_and(coalesce(wall_time(time) <= wall_time(time + 1), false)), wall_time(-1), wall_time(max(time) + 1000)
                    FROM executions
                    """))
        .containsExactly("true,,");
    assertThat(run().query("FROM syscalls WHERE (end_time IS NULL) <> (duration_ns IS NULL)"))
        .isEmpty();
  }

  @Test
  void aThreadHasItsLastName() {
    assertThat(run().query("SELECT name FROM threads ORDER BY start_time"))
        .containsExactly("boss", "names_and_sleep", "a name that is ", "from outside");
  }

  @Test
  void theRecipesOfTheGuideRun() throws IOException, SQLException {
    List<String> recipes =
        Pattern.compile("```sql\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Copal.ROOT.resolve("docs/guide/files-and-time.md")))
            .results()
            .flatMap(each -> SqlScript.split(each.group(1)).stream())
            .toList();
    String moment =
        run()
            .query(
                "SELECT (wall_time(time) + INTERVAL 500 MILLISECOND)::TIME FROM syscalls WHERE name"
                    + " = 'clock_nanosleep'")
            .getFirst();
    try (Connection database = dev.copal.sql.Copal.open(run().trace())) {
      assertThat(recipes).hasSizeGreaterThan(8);
      for (String recipe : recipes) {
        assertThat(Rows.of(database, recipe.replace("12:03:07", moment))).as(recipe).isNotEmpty();
      }
    }
  }
}
