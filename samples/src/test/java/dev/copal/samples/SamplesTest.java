package dev.copal.samples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Runs each sample as a reader would, and checks that its queries name the faulty line. */
@Execution(ExecutionMode.CONCURRENT)
class SamplesTest {
  private static final Path SAMPLES = Copal.ROOT.resolve("samples");

  @Test
  void useAfterFree() throws IOException {
    Run run = Run.of("use-after-free/sessions.c");
    assertThat(run.columns(0, "line", "allocated_in", "freed_in"))
        .containsExactly(run.line("++session->requests") + ",log_in,log_out");
    assertThat(run.columns(1, "pointer", "line"))
        .containsExactly("recent," + run.line("recent = session"));
    assertThat(run.output()).contains("SIGSEGV", "use after free");
  }

  @Test
  void overflowIntoANeighbour() throws IOException {
    Run run = Run.of("overflow/grades.c");
    int faulty = run.line("buckets[score / 10]++");
    assertThat(run.columns(0, "line")).containsExactly("" + run.line("failed++"), "" + faulty);
    assertThat(run.columns(1, "line", "score")).containsOnly(faulty + ",100");
  }

  @Test
  void smashedReturnAddress() throws IOException {
    Run run = Run.of("smashed-return/packets.c");
    assertThat(run.columns(0, "name")).containsExactly("SIGSEGV");
    assertThat("internal.staging.lab.example.org")
        .contains(run.columns(0, "return_address").getFirst());
    assertThat(run.columns(1, "function")).startsWith("greet", "main");
    assertThat(run.columns(2, "line")).containsExactly("" + run.line("name[i] = packet"));
  }

  @Test
  void leak() throws IOException {
    Run run = Run.of("leak/settings.c");
    assertThat(run.columns(0, "line", "contents", "blocks"))
        .containsExactly(run.line("strdup(equals") + ",80,50");
    assertThat(run.columns(1, "line", "blocks"))
        .containsExactly(run.line("settings[i].value = value") + ",50");
  }

  @Test
  void lostUpdate() throws IOException {
    Run run = Run.of("lost-update/bank.c");
    long missing =
        10_000 - Long.parseLong(run.output().replaceAll("(?s).*balance is (\\d+).*", "$1"));
    assertThat(run.columns(1, "read_at", "line", "lost"))
        .containsExactly(
            run.line("before = balance") + "," + run.line("balance = before") + "," + missing);
  }

  @Test
  void rustPanic() throws IOException {
    Run run = Run.of("rust-panic/editor.rs");
    assertThat(run.columns(0, "index", "length")).containsExactly("2,2");
    assertThat(run.columns(1, "old_value", "new_value", "line"))
        .containsExactly("3,2," + run.line("lines.remove("));
  }

  @Test
  void jit() throws IOException {
    Run run = Run.of("jit/calculator.c");
    assertThat(run.columns(0, "pushed")).startsWith("2", "-56");
    assertThat(run.columns(1, "line")).containsExactly("" + run.line("*cursor++ = PUSH_IMM8"));
  }

  @Test
  void anUnknownNameListsTheSamples() {
    Outcome outcome = Outcome.of(List.of(SAMPLES.resolve("run").toString(), "nope"));
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).hasLineCount(1).contains("'nope'", "lost-update");
  }

  /** What {@code samples/run} printed: the program's output, then each query and its rows. */
  private record Run(List<String> source, String output) {
    static Run of(String source) throws IOException {
      Tools.require(source.endsWith(".rs") ? "rustc" : "cc");
      ProcessBuilder command =
          new ProcessBuilder(
              SAMPLES.resolve("run").toString(), source.split("/", -1)[0], "--format=csv");
      command.environment().put("COPAL_SAMPLES_DIR", Scratch.directory("a sample").toString());
      return new Run(
          Files.readAllLines(SAMPLES.resolve(source)), Outcome.of(command, "").succeeded());
    }

    /** The number of the one source line that has this text. */
    int line(String text) {
      int[] found =
          IntStream.range(0, source.size()).filter(i -> source.get(i).contains(text)).toArray();
      assertThat(found).as(text).hasSize(1);
      return found[0] + 1;
    }

    /** Some columns of each row of a query, counted from 0, with commas between them. */
    List<String> columns(int query, String... names) {
      String result = output.split(";\n\n", -1)[query + 1].split("\n\n", -1)[0];
      List<List<String>> table = result.lines().map(Run::cells).toList();
      List<String> rows = new ArrayList<>();
      for (List<String> row : table.subList(1, table.size())) {
        List<String> cells = new ArrayList<>();
        for (String name : names) {
          cells.add(row.get(table.getFirst().indexOf(name)));
        }
        rows.add(String.join(",", cells));
      }
      return rows;
    }

    /** Splits at the commas that are outside quotes. */
    private static List<String> cells(String row) {
      return List.of(row.split(",(?=([^\"]*\"[^\"]*\")*[^\"]*$)", -1));
    }
  }
}
