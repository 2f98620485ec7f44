package dev.copal.system.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CheckCommandTest {
  private static final String GUEST = "why/cases/wrong_total.c";

  @Test
  void recordsFirstAndSaysByItsStatusWhetherItFoundAnything() throws IOException {
    Path trace = Scratch.directory("check").resolve("trace");
    Outcome found = Copal.run("check", "-o", trace, "--", Guests.executable(GUEST), "--kinds");
    assertThat(found.status()).isEqualTo(1);
    assertThat(found.out())
        .startsWith("the total is 40\nwrong_total.c:9: leak: ")
        .contains("  copal gdb " + trace + " --time ")
        .endsWith("1 error: 1 leak\n");
    assertThat(Copal.run("check", trace, "--kinds", "data-race,deadlock").succeeded())
        .isEqualTo("No errors found\n");
    Path known = Files.writeString(trace.resolveSibling("known"), "leak main\n");
    assertThat(Copal.run("check", trace, "--suppressions", known).succeeded())
        .isEqualTo("No errors found (1 suppressed)\n");
  }

  @Test
  void jsonHasTheColumnsOfTheViewAndSarifItsPlace() {
    Recording recording = Recording.ofGuest("why/cases/block_allocated_again.c");
    List<String> columns =
        List.of(
            "time",
            "pid",
            "tid",
            "kind",
            "function",
            "file",
            "line",
            "cause_time",
            "cause_file",
            "cause_line",
            "count",
            "message");
    JsonObject first =
        JsonParser.parseString(Copal.run("check", recording.trace(), "--format", "json").out())
            .getAsJsonArray()
            .get(0)
            .getAsJsonObject();
    assertThat(
            recording.query(
                "SELECT concat_ws('|', " + String.join(", ", columns) + ") FROM findings"))
        .containsExactly(
            columns.stream()
                .map(name -> first.get(name).getAsString())
                .collect(Collectors.joining("|", "\"", "\"")));
    assertThat(
            JsonParser.parseString(Copal.run("check", recording.trace(), "--format", "sarif").out())
                .toString())
        .contains(
            "\"ruleId\":\"use-after-free\"",
            "block_allocated_again.c\"},\"region\":{\"startLine\":" + first.get("line"));
  }

  @Test
  void troubleIsOneLineAndStatusTwo() {
    Path trace = Recording.ofGuest(GUEST).trace();
    Map.<List<Object>, String>of(
            List.of("absent"),
            "absent",
            List.of("--", "./absent"),
            "absent",
            List.of(trace, "--kinds", "leek"),
            "'leek' is no kind",
            List.of(Guests.executable(GUEST)),
            "put -- before it",
            List.of(trace, "--arena", "take"),
            "no function named take ran")
        .forEach(
            (arguments, words) -> {
              Outcome outcome =
                  Copal.run(Stream.concat(Stream.of("check"), arguments.stream()).toArray());
              assertThat(outcome.status()).as(words).isEqualTo(2);
              assertThat(outcome.err()).hasLineCount(1).contains(words);
            });
  }
}
