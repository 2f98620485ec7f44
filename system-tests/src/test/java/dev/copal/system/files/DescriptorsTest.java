package dev.copal.system.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Descriptors and transfers, against {@code /proc} and what the command's own streams got. */
@Tag("slow")
class DescriptorsTest {
  private static final String PRINTED =
      "SELECT stream, rtrim(text, chr(10)) FROM transfers WHERE stream IS NOT NULL ORDER BY time";

  private static final String OPEN_AT_EACH_MARK =
      """
      SELECT d.pid, fd, d.path FROM syscalls s JOIN descriptors d
        ON d.pid = s.pid AND open_time < time AND time < coalesce(close_time, time + 1)
      WHERE name = 'getppid' ORDER BY time, fd
      """;

  @Test
  void theOpenOnesAreThoseThatProcListed() {
    Recording run = Recording.ofGuest("files/descriptors.c");
    assertThat(run.query(OPEN_AT_EACH_MARK))
        .hasSizeGreaterThan(30)
        .isEqualTo(run.outcome().succeeded().lines().toList());
    assertThat(run.query("FROM descriptors WHERE close_time IS NULL OR close_time <= open_time"))
        .isEmpty();
  }

  @Test
  void aWindowStartsWithTheDescriptorsThatWereOpen() {
    Recording run =
        Recording.with(
            List.of("--from", "list"),
            Guests.compile(Guests.RESOURCES.resolve("files/descriptors.c"), "-O0"));
    List<String> printed = run.outcome().succeeded().lines().toList();
    assertThat(run.query(OPEN_AT_EACH_MARK)).hasSizeGreaterThan(30).isEqualTo(printed);
    assertThat(run.query("SELECT count(*) FROM printed_lines WHERE stream = 'stdout'"))
        .containsExactly(Integer.toString(printed.size()));
    assertThat(run.query("SELECT name FROM threads ORDER BY start_time"))
        .containsExactly("descriptors", "exe");
    assertThat(run.query("SELECT count(*) - count(wall_time(time)) FROM executions"))
        .containsExactly("0");
  }

  @Test
  void transfersHaveTheirFilesAndTheirBytes() {
    assertThat(
            Recording.ofGuest("files/descriptors.c")
                .query(
                    "SELECT direction, parse_filename(path), text, size FROM transfers WHERE path"
                        + " LIKE '%.txt' ORDER BY time, direction"))
        .containsExactly(
            "write,data.txt,abc,3", "read,data.txt,bc,2", "read,data.txt,,3", "write,copy.txt,,3");
  }

  @Test
  void whatWasPrintedIsToldFromWhatWentToAPipeOrAFile() {
    Recording run = Recording.ofGuest("files/what_was_printed.c");
    assertThat(run.outcome()).isEqualTo(new Outcome(0, "one\ntwo\n", "three\n"));
    assertThat(run.query(PRINTED)).containsExactly("stdout,one", "stdout,two", "stderr,three");
    assertThat(run.query("SELECT stream, text FROM printed_lines")).isEqualTo(run.query(PRINTED));
    assertThat(run.query("SELECT text FROM output_lines"))
        .containsExactly("piped", "one", "logged");
  }

  @Test
  void theStreamsAreToldApartWhenTheyAreOneFile() {
    Path trace = Scratch.directory("joined").resolve("trace");
    ProcessBuilder record =
        Copal.command("record", "-o", trace, Guests.executable("files/what_was_printed.c"));
    Outcome.of(record.redirectErrorStream(true), "").succeeded();
    assertThat(Recording.query(trace, PRINTED))
        .containsExactly("stdout,one", "stdout,two", "stderr,three");
  }

  @Test
  void aRangeOfTheNewViewsIsExported() {
    Recording run = Recording.ofGuest("files/descriptors.c");
    String mark = run.query("SELECT min(time) FROM syscalls WHERE name = 'getppid'").getFirst();
    Path out = Scratch.directory("export").resolve("out");
    Copal.run(
            "export",
            run.trace(),
            out,
            "--views=descriptors,transfers,sources,printed_lines",
            "--time=" + mark + "..")
        .succeeded();
    Map.of(
            "descriptors",
            "close_time >= " + mark,
            "transfers",
            "time >= " + mark,
            "printed_lines",
            "time >= " + mark,
            "sources",
            "true")
        .forEach(
            (view, wanted) ->
                assertThat(run.query("FROM '%s/%s/*.parquet' ORDER BY ALL".formatted(out, view)))
                    .as(view)
                    .isNotEmpty()
                    .isEqualTo(run.query("FROM %s WHERE %s ORDER BY ALL".formatted(view, wanted))));
  }
}
