package dev.copal.system.windows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class EachCallTest {
  private static final Path PROGRAM = Guests.executable("windows/requests.c");
  private static final String SERVED =
      "SELECT arg0 <> 0, arg1 & 0xffffffff, value_at(address_of('verbose'), 4, time) FROM calls"
          + " WHERE function = 'serve' ORDER BY time LIMIT 1";

  private final Path traces = Scratch.directory("each");

  @Test
  void eachCallIsAWholeTraceAndSharesWhatHasNotChanged() throws IOException {
    Outcome outcome = record("t", "--each", "few", "--", PROGRAM);
    assertThat(outcome.status()).as(outcome.err()).isEqualTo(7);
    assertThat(windowsOf("t")).hasSize(3);
    long all = kilobytes(windowsOf("t"));
    assertThat(all).isLessThan(kilobytes(windowsOf("t").subList(0, 1)) * 3 / 2);

    Disk.delete(traces.resolve("t"));
    for (int number = 2; number <= 3; number++) {
      Path trace = traces.resolve("t." + number);
      Recording.verify(trace);
      assertThat(
              Recording.query(
                  trace,
                  """
                  SELECT count(*), count(result), max(end_time) = (SELECT max(time) FROM executions)
                  FROM calls WHERE function = 'few'
                  """))
          .containsExactly("%d,%d,true".formatted(number + 1, number + 1));
    }
  }

  @Test
  void aProfileOfGoodRunsLeavesOnlyTheStrangeCalls() throws IOException {
    Path profile = traces.resolve("profile.json");
    assertThat(novel("good", profile, PROGRAM, "good").status()).isEqualTo(7);
    assertThat(served("good")).containsExactly("true,0,0", "true,1,0", "true,2,0");

    Outcome again = novel("again", profile, PROGRAM, "good");
    assertThat(again.status()).isEqualTo(7);
    assertThat(again.err()).contains("serve was not called in a new context");
    assertThat(windowsOf("again")).isEmpty();

    Outcome strange = novel("strange", profile, PROGRAM, "strange");
    assertThat(strange.out()).isEqualTo(Outcome.of(List.of(PROGRAM.toString(), "strange")).out());
    assertThat(served("strange")).containsExactly("false,0,0", "true,0,1", "true,4294967295,0");

    Path other = Guests.compile(Guests.RESOURCES.resolve("windows/requests.c"), "-O2");
    Outcome rebuilt = novel("other", profile, other, "good");
    assertThat(rebuilt.status()).isEqualTo(125);
    assertThat(rebuilt.err()).contains(profile + " is of another build");

    Files.writeString(profile, Files.readString(profile).replace("\"first\": 0", "\"first\": 1"));
    assertThat(novel("damaged", profile, PROGRAM, "good").err()).contains(profile + " is damaged");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-O0", "-O2"})
  void whatAPointerLeadsToIsPartOfTheContextAndAWildOneIsHarmless(String level) {
    Path program = Guests.compile(Guests.RESOURCES.resolve("windows/fields.c"), "-g", level);
    record("t", "--each", "serve", "--novel", "--", program).succeeded();
    String call = "SELECT arg0 <> 0, result & 0xff FROM calls WHERE function = 'serve'";
    assertThat(windowsOf("t").stream().flatMap(t -> Recording.query(t, call).stream()))
        .containsExactly("true,0", "false,0", "true,8", "true,1", "true,0");
  }

  @Test
  void aWindowFollowsAGoroutineWhoseStackMoves() {
    Path program = traces.resolve("moving");
    String source = Guests.RESOURCES.resolve("windows/moving.go").toString();
    Outcome.of(List.of(Tools.require("go"), "build", "-o", program.toString(), source)).succeeded();
    record("t", "--each", "main.serve", "--", program).succeeded();
    String marks =
        "SELECT function FROM calls WHERE function IN ('main.finish', 'main.afterwards')";
    assertThat(windowsOf("t").stream().map(t -> Recording.query(t, marks)))
        .containsExactlyElementsOf(Collections.nCopies(3, List.of("main.finish")));
  }

  @Test
  void checkFindsWhatIsWrongInAWindowAndNothingElse() {
    record("t", "--each", "request", "--", Guests.executable("windows/checked.c")).succeeded();
    assertThat(windowsOf("t").stream().map(t -> Recording.query(t, "SELECT kind FROM findings")))
        .containsExactly(List.of(), List.of("use-after-free"));
  }

  @Test
  void eachSignalOpensOrClosesAWindow() throws Exception {
    Path host = Guests.executable("windows/host.c");
    Process copal =
        Copal.command("record", "-o", traces.resolve("t"), "--from-signal", "USR1", host).start();
    try {
      assertThat(copal.inputReader().readLine()).isEqualTo("ready");
      for (String said : List.of("has opened", "stopped at SIGUSR1", "has opened")) {
        Outcome.of(List.of("sh", "-c", "kill -USR1 " + copal.pid())).succeeded();
        assertThat(copal.errorReader().readLine()).contains(said);
      }
      copal.outputWriter().append("x\n").close();
      assertThat(copal.waitFor()).isEqualTo(4);
    } finally {
      copal.destroyForcibly();
    }
    windowsOf("t").forEach(Recording::verify);
    assertThat(windowsOf("t").stream().map(t -> Trace.open(t).manifest().extent().closed()))
        .containsExactly("SIGUSR1", "");
  }

  @Test
  void aWindowLastsThroughAHandlersStackAndEndsAfterALongjmp() {
    record("t", "--each", "serve", "--", Guests.executable("windows/interrupted.c")).succeeded();
    String finished = "SELECT count(*) FROM calls WHERE function = 'finish'";
    assertThat(windowsOf("t").stream().flatMap(t -> Recording.query(t, finished).stream()))
        .containsExactly("1", "1", "1", "1");
  }

  private Outcome novel(String name, Path profile, Path program, String mode) {
    return record(
        name, "--aslr", "--each", "serve", "--novel", "--profile", profile, "--", program, mode);
  }

  private List<String> served(String name) {
    return windowsOf(name).stream()
        .flatMap(trace -> Recording.query(trace, SERVED).stream())
        .toList();
  }

  private Outcome record(String name, Object... arguments) {
    return Copal.run(
        Stream.concat(Stream.of("record", "-o", traces.resolve(name)), Stream.of(arguments))
            .toArray());
  }

  private List<Path> windowsOf(String name) {
    return Stream.iterate(1, number -> number + 1)
        .map(number -> traces.resolve(number == 1 ? name : name + "." + number))
        .takeWhile(Files::exists)
        .toList();
  }

  private static long kilobytes(List<Path> directories) {
    List<String> command = new ArrayList<>(List.of("du", "-skc"));
    directories.forEach(directory -> command.add(directory.toString()));
    String total = Outcome.of(command).succeeded().lines().toList().getLast();
    return Long.parseLong(total.split("\t", -1)[0]);
  }
}
