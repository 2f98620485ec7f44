package dev.copal.system.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.base.Progress;
import dev.copal.diagnosis.anomalies.Anomalies;
import dev.copal.diagnosis.anomalies.Profile;
import dev.copal.diagnosis.diff.Diff;
import dev.copal.diagnosis.diff.Divergence;
import dev.copal.diagnosis.diff.Excuse;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.program.Program;
import dev.copal.system.recording.InThisJvm;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DiffTest {
  private static final String SOURCE = "diff/cases.c";
  private static Path zero;
  private static Path one;
  private static Diff.Result all;

  @BeforeAll
  static void record() throws IOException {
    Path program = Guests.executable(SOURCE);
    zero = record(program, "a0");
    one = elsewhere(program, "a1");
    all = diff(zero, one);
  }

  @Test
  void partsInEachProcessButTheNoisyOne() {
    assertThat(
            all.divergences().stream().map(each -> Narrator.tell(each.who()) + " " + each.kind()))
        .containsExactly(
            "process 1.2 PATH",
            "process 1.3 PATH",
            "process 1.4 PATH",
            "process 1.5 END",
            "process 1.6 OUTPUT",
            "process 1.7 STATUS",
            "thread 1.8.1.2 PATH");
    assertThat(all.passedOver())
        .containsKeys(
            Excuse.PRINTED_ID,
            Excuse.PRINTED_ADDRESS,
            Excuse.PRINTED_CLOCK,
            Excuse.PRINTED_PATH,
            Excuse.RUNTIME_DETOUR);
  }

  @Test
  void namesTheLineAndTheValues() throws IOException {
    assertThat(all.divergences().stream().map(each -> each.first().spot().place().line()).toList())
        .startsWith(line("strcmp"), line("open"), line("order"))
        .endsWith(line("loop"));
    assertThat(parting("process 1.2").second().values().stream().map(Narrator::tell))
        .contains("eax = 0");
    assertThat(parting("process 1.3").second().remarks().stream().map(Narrator::tell))
        .singleElement()
        .asString()
        .contains("/dev/null/absent", "errno 20");
    assertThat(Narrator.tell(parting("process 1.5").second().outcome()))
        .contains("SIGSEGV", "cases.c:" + line("crash"));
    assertThat(Narrator.tell(parting("process 1.6").first().outcome())).contains("chose 400");
    assertThat(Narrator.tell(parting("process 1.6").second().outcome())).contains("chose 300");
  }

  @Test
  void followsDataBackToTheInput() throws IOException {
    String input = "main at cases.c:" + line("input") + " ";
    for (String who : List.of("process 1.5", "process 1.6", "process 1.7")) {
      assertThat(parting(who).second().origin().stream().map(Narrator::tell))
          .as(who)
          .anyMatch(hop -> hop.startsWith(input));
    }
  }

  @Test
  void findsTheSameInAStrippedStaticExecutableAndRefusesToMixBuilds() throws IOException {
    Path program = Guests.compile(Guests.RESOURCES.resolve(SOURCE), "-static", "-s");
    Path trace = record(program, "a0");
    assertThat(diff(trace, elsewhere(program, "a1")).divergences().stream().map(Divergence::who))
        .containsExactlyElementsOf(all.divergences().stream().map(Divergence::who).toList());
    assertThatThrownBy(() -> diff(zero, trace)).hasMessageEndingWith("different builds of cases");
  }

  @Test
  void looksIntoTheProgramsSharedLibraries() throws IOException {
    Path library = Guests.compile(Guests.RESOURCES.resolve(SOURCE), "-shared", "-fPIC");
    Path program =
        Guests.compile(
            Files.writeString(library.resolveSibling("empty.c"), "\n"), library.toString());
    Diff.Result result = diff(record(program, "s0"), elsewhere(program, "s1"));
    assertThat(Narrator.tell(result.divergences().getFirst().first().spot()))
        .isEqualTo("string at cases.c:" + line("strcmp"));
  }

  @Test
  void pointsAtALostUpdate() throws IOException {
    Path program = Guests.executable("flaky/lost_update.c");
    Map<Integer, Path> byStatus = new HashMap<>();
    for (int seed = 1; seed <= 100 && byStatus.size() < 2; seed++) {
      Path trace = Scratch.directory("trace");
      byStatus.put(InThisJvm.record(trace, OptionalLong.of(seed), List.of(), program, ""), trace);
    }
    Path bad = byStatus.get(1);
    Path good = byStatus.get(0);
    Outcome outcome = Copal.run("diff", bad, good);
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.out())
        .contains("the exit status differs", "= 400", "copal gdb " + bad + " --time ")
        .containsOnlyOnce("lost update: in count at lost_update.c:9");
  }

  @Test
  void pairsTheThreadsThatOpenTwoWindowsAndNamesTheCallerOfLibraryCode() throws IOException {
    Path program = Guests.executable("diff/pool.cc");
    List<Path> traces = new ArrayList<>();
    for (String worker : List.of("0", "1")) {
      traces.add(Scratch.directory("window"));
      InThisJvm.record(
          traces.getLast(), OptionalLong.empty(), List.of(), program, worker, "--from=serve");
    }
    Divergence.Side side =
        diff(traces.getFirst(), traces.getLast()).divergences().getFirst().first();
    assertThat(Narrator.tell(side.spot())).startsWith("std::array::at at array:");
    assertThat(side.remarks().stream().map(Narrator::tell))
        .containsExactly("called from serve at pool.cc:13");
    Profile profile = Planted.learn(traces.subList(0, 1));
    Program throwing = Program.open(traces.getLast(), Progress.NONE);
    assertThat(Anomalies.of(throwing, profile, true, Progress.NONE).suspects())
        .anyMatch(suspect -> suspect.function().startsWith("std::array<"));
  }

  @Test
  void tracesThatHaveLostTheirStartsAreComparedCallByCall() {
    Path program = Guests.executable("diff/requests.c");
    Path good = Scratch.directory("kept").resolve("good");
    Path bad = good.resolveSibling("bad");
    Copal.run("record", "--keep-last", "200k", "-o", good, program).succeeded();
    Copal.run("record", "--keep-last", "200k", "-o", bad, program, "crash");
    assertThat(Trace.open(bad).manifest().extent().firstPart()).isPositive();
    Path alsoGood = good.resolveSibling("also-good");
    Copal.run("record", "--keep-last", "200k", "-o", alsoGood, program).succeeded();
    assertThat(diff(good, good).compared()).isInstanceOf(Diff.Compared.Threads.class);
    Diff.Result same = diff(good, alsoGood);
    assertThat(same.divergences()).isEmpty();
    assertThat(same.compared())
        .isInstanceOfSatisfying(
            Diff.Compared.Calls.class,
            calls -> assertThat(Math.min(calls.first(), calls.second())).isGreaterThan(1));
    for (Diff.Result result : List.of(diff(good, bad), diff(bad, good))) {
      assertThat(result.divergences().stream().map(Narrator::tell))
          .containsExactly("process 1: the paths part in serve at requests.c:10");
      assertThat(result.passedOver()).containsKey(Excuse.OUTSIDE_CALLS);
    }
  }

  @Test
  void exitsAsDiffDoes() {
    assertThat(Copal.run("diff", one, one).succeeded()).startsWith("The runs do not part.");
    Outcome missing = Copal.run("diff", one, "absent");
    assertThat(missing.status()).isEqualTo(2);
    assertThat(missing.err()).hasLineCount(1);
  }

  private static Divergence parting(String who) {
    return all.divergences().stream()
        .filter(each -> Narrator.tell(each.who()).equals(who))
        .findFirst()
        .orElseThrow();
  }

  private static int line(String mark) throws IOException {
    List<String> lines = Files.readAllLines(Guests.RESOURCES.resolve(SOURCE));
    return 1
        + IntStream.range(0, lines.size())
            .filter(i -> lines.get(i).endsWith("@" + mark))
            .findFirst()
            .orElseThrow();
  }

  private static Path record(Path program, String argument) throws IOException {
    Path trace = Scratch.directory("trace");
    assertThat(InThisJvm.record(trace, OptionalLong.of(1), List.of(), program, argument)).isZero();
    return trace;
  }

  /** From a longer path, with a longer environment and another schedule. */
  private static Path elsewhere(Path program, String argument) throws IOException {
    Path directory = Scratch.directory("a-directory-whose-name-is-much-longer");
    Path copy = Files.copy(program, directory.resolve(program.getFileName()));
    Path trace = directory.resolve("trace");
    List<String> environment = List.of("A_VARIABLE=" + "x".repeat(77));
    assertThat(InThisJvm.record(trace, OptionalLong.of(2), environment, copy, argument)).isZero();
    return trace;
  }

  private static Diff.Result diff(Path first, Path second) {
    return Diff.of(
        Program.open(first, Progress.NONE), Program.open(second, Progress.NONE), 20, Progress.NONE);
  }

  @Tag("slow")
  @Test
  void tracesWithNoCallInCommonAreNotSaidToAgree() {
    Path program = Guests.executable("rerun/busy.c");
    Path one = Recording.with(List.of("--from=mix", "--max-instructions=9"), program).trace();
    Path other = Recording.with(List.of("--from=main", "--max-instructions=9"), program).trace();
    Outcome outcome = Copal.run("diff", one, other);
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).contains("nothing can be compared");
  }
}
