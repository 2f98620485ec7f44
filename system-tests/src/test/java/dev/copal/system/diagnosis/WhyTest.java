package dev.copal.system.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.diagnosis.check.Arenas;
import dev.copal.diagnosis.findings.Evidence;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.diagnosis.why.Crashes;
import dev.copal.diagnosis.why.Explanation;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.Program;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** One recording has every crash, at -O0 and at -O2, each in a process of its own. */
class WhyTest {
  private static final Path C = Guests.RESOURCES.resolve("why/crashes.c");
  private static final Path CXX = Guests.RESOURCES.resolve("why/exceptions.cpp");
  private static final Path LATE = Guests.RESOURCES.resolve("why/late.c");
  private static final Path SMASHED = Copal.ROOT.resolve("samples/smashed-return/packets.c");
  private static final Path FREED = Copal.ROOT.resolve("samples/use-after-free/sessions.c");
  private static final Path PANIC = Copal.ROOT.resolve("samples/rust-panic/editor.rs");

  /** What the report must say of each way to crash, besides the line that is marked with it. */
  private static final Map<String, String> SAYS =
      Map.ofEntries(
          Map.entry("null_pointer", "SIGSEGV: a read of 0x8, through a null pointer"),
          Map.entry("null_from_libc", "comes from getenv"),
          Map.entry("null_element", "`never_set`, which the program never wrote"),
          Map.entry("wild_index", "the index is computed here"),
          Map.entry("overwritten_pointer", "strcpy overwrites the pointer"),
          Map.entry(
              "overrun_neighbour", "in strcpy, which is 32 bytes too many for a block of 24 bytes"),
          Map.entry("use_after_free", "0 bytes into a freed 24-byte block"),
          Map.entry("reused_block", "has been allocated again"),
          Map.entry("unmapped_block", "8000 bytes into a freed"),
          Map.entry("unset_field", "nothing sets offset 2416"),
          Map.entry("smashed_return", "overwrites the return address of smashed_return"),
          Map.entry("smashed_canary", "8 bytes past `name`"),
          Map.entry("recursion", "stack overflow"),
          Map.entry("in_thread", "null pointer"),
          Map.entry("handled", "null pointer"),
          Map.entry("division", "division by zero"),
          Map.entry("bad_function", "bad function pointer, 0x12345678"),
          Map.entry("read_only", "which is read-only"),
          Map.entry("assertion", "`balance >= 0` failed"),
          Map.entry("double_free", "already freed at crashes.c:"),
          Map.entry("invalid_free", "16 bytes into a 64-byte block"),
          Map.entry(
              "corrupted_chunk",
              "in memset, which is 16 bytes too many for a block of 2,000 bytes"),
          Map.entry("one_too_far", "writes `first[3]`, just past the end of a block of 24 bytes"),
          Map.entry("one_too_low", "8 bytes before a block of 2,000 bytes"),
          Map.entry("into_freed_neighbour", "8 bytes past the end of a block of 200 bytes"),
          Map.entry("write_after_free", "a block of 200 bytes that was freed at crashes.c:"),
          Map.entry("plain_abort", "calls abort"),
          Map.entry("unloaded", "libanl.so.1, which is still used at crashes.c:"),
          Map.entry("unmapped", "munmap takes away memory"),
          Map.entry("killed", "SIGTERM"),
          Map.entry("uncaught", "exception of type std::runtime_error"),
          Map.entry("through_noexcept", "exception of type std::runtime_error"),
          Map.entry("out_of_range", "exception of type std::out_of_range"),
          Map.entry("deleted_object", "use after free"));

  private static final Map<String, List<Integer>> PIDS = new HashMap<>();

  /** Small, so the commands run on it too. */
  private static Path late;

  private static List<Integer> latePids;
  private static Recording recording;
  private static Crashes crashes;

  @BeforeAll
  static void record() {
    List<Object> programs = new ArrayList<>();
    for (String level : List.of("0", "2")) {
      programs.add(Guests.compile(C, "-O" + level));
      programs.add(Guests.compile(CXX, "-O" + level));
      programs.add(Guests.compile(SMASHED, "-O" + level, "-fno-stack-protector"));
      programs.add(Guests.compile(FREED, "-O" + level));
      Path editor = Scratch.directory("rust").resolve("editor");
      Outcome.of(
              List.of(
                  Tools.require("rustc"),
                  "-g",
                  "-Copt-level=" + level,
                  "-o",
                  editor.toString(),
                  PANIC.toString()))
          .succeeded();
      programs.add(editor);
    }
    Path trace = Scratch.directory("why").resolve("trace");
    List<Object> command = new ArrayList<>(List.of("record", "-o", trace, "--", "sh", "-c"));
    command.addAll(List.of("ulimit -c 0; for each; do RUST_BACKTRACE=0 $each; done; true", "sh"));
    command.addAll(programs);
    for (String line : Copal.run(command.toArray()).succeeded().lines().toList()) {
      if (line.matches("[a-z_]+ \\d+")) {
        String[] words = line.split(" ", 2);
        PIDS.computeIfAbsent(words[0], _ -> new ArrayList<>()).add(Integer.valueOf(words[1]));
      }
    }
    Program program = Program.open(trace, Progress.NONE);
    recording = program.recording();
    crashes = new Crashes(program, Arenas.NONE);
  }

  @BeforeAll
  static void recordLate() {
    late = Scratch.directory("why").resolve("it's a $trace");
    Path program = Guests.compile(LATE, "-O2");
    String printed = Copal.run("record", "-o", late, "--from", "begin", program).succeeded();
    latePids = printed.lines().map(Integer::valueOf).toList();
  }

  @Test
  void blamesTheMarkedLine() throws IOException {
    for (Map.Entry<String, String> way : SAYS.entrySet()) {
      String mark = ".*;.*  // (\\w+ )*" + way.getKey() + "( \\w+)*";
      Path source = Files.readString(CXX).contains('"' + way.getKey() + '"') ? CXX : C;
      assertThat(PIDS.get(way.getKey())).as(way.getKey()).hasSize(2);
      for (int pid : PIDS.get(way.getKey())) {
        Explanation explanation = crashes.explain(OptionalInt.of(pid));
        if (way.getKey().equals("plain_abort")) {
          // The line that gives up need not be the one that erred.
          assertThat(explanation.cause()).isNull();
          assertAt(explanation.lead(), explanation, source, mark);
        } else {
          assertBlames(explanation, source, mark);
        }
        assertThat(words(explanation)).contains(way.getValue());
      }
    }
  }

  @Test
  void blamesTheFaultyLineOfEachSample() throws IOException {
    for (Path source : List.of(SMASHED, FREED, PANIC)) {
      String name = source.getFileName().toString().replaceFirst("\\..*", "");
      List<ProcessImage> runs =
          recording.processes().all().stream().filter(p -> p.executable().endsWith(name)).toList();
      assertThat(runs).hasSize(2);
      for (ProcessImage run : runs) {
        assertBlames(
            crashes.explain(OptionalInt.of(run.pid())),
            source,
            ".*(name\\[i] = packet|free\\(session|lines.remove\\().*");
      }
    }
  }

  @Test
  void doesNotBlameASignalThatWasAlreadyHandled() {
    Explanation explanation = crashes.explain(OptionalInt.of(PIDS.get("timed_out").getFirst()));
    assertThat(Narrator.tell(explanation.failure())).startsWith("SIGALRM");
    assertThat(explanation.cause()).isNull();
  }

  @Test
  void showsTheIndexThatTheStandardLibraryRefused() {
    for (int pid : PIDS.get("out_of_range")) {
      assertThat(words(crashes.explain(OptionalInt.of(pid)))).contains("tested value 5 came");
    }
  }

  @Test
  void blamesTheFreeOfABlockThatIsOlderThanTheTrace() throws IOException {
    Crashes lateCrashes = new Crashes(Program.open(late, Progress.NONE), Arenas.NONE);
    List<Explanation> ways =
        latePids.stream().map(pid -> lateCrashes.explain(OptionalInt.of(pid))).toList();
    assertThat(ways.get(0).cause()).isNull();
    assertThat(words(ways.get(0))).contains("read from `zero`", "when the recording started");
    assertBlames(ways.get(1), LATE, ".*// second_free");
    assertBlames(ways.get(2), LATE, ".*// first_free");
    assertBlames(ways.get(3), LATE, ".*// first_free");
  }

  @Test
  void choosesTheFirstCrashOrSaysThatThereWasNone() {
    Explanation first = crashes.explain(OptionalInt.empty());
    assertThat(first.process().pid()).isEqualTo(PIDS.get("null_pointer").getFirst());
    assertThat(first.others()).hasSize(2 * (SAYS.size() + 4) - 1);

    Explanation fine = crashes.explain(OptionalInt.of(PIDS.get("no_crash").getFirst()));
    assertThat(fine.crashed()).isFalse();
    assertThat(fine.cause()).isNull();
    assertThat(Narrator.tell(fine.failure())).isEqualTo("no crash: it exited with status 0");
  }

  @Test
  void printsSafeTextAndCommandsThatRun() {
    String report = Copal.run("why", late, "--pid", latePids.getLast()).succeeded();
    assertThat(report).contains("\\x1b[2Jgone", "copal gdb '").doesNotContain("\033");

    String sql = report.lines().filter(line -> line.contains("locals_at")).findFirst().get();
    ProcessBuilder shell = Copal.command();
    shell.command("sh", "-c", Copal.ROOT + "/" + sql.strip() + " --format csv");
    assertThat(Outcome.of(shell, "").succeeded()).startsWith("name,type,value");

    Outcome missing = Copal.run("why", late, "--pid", 1);
    assertThat(missing.status()).isEqualTo(1);
    assertThat(missing.err()).isEqualTo("copal: the trace has no process 1\n");
  }

  private static void assertBlames(Explanation explanation, Path source, String line)
      throws IOException {
    assertAt(explanation.cause(), explanation, source, line);
  }

  private static void assertAt(Moment moment, Explanation explanation, Path source, String line)
      throws IOException {
    List<String> lines = Files.readAllLines(source);
    int[] marked =
        IntStream.range(0, lines.size()).filter(i -> lines.get(i).matches(line)).toArray();
    assertThat(marked).as(line).hasSize(1);
    assertThat(moment).as(() -> words(explanation)).isNotNull();
    assertThat(moment.place().file() + ":" + moment.place().line())
        .as(() -> words(explanation))
        .endsWith(source.getFileName() + ":" + (marked[0] + 1));
  }

  private static String words(Explanation explanation) {
    List<String> all = new ArrayList<>(List.of(Narrator.tell(explanation.failure())));
    Stream.of(explanation.cause(), explanation.lead())
        .filter(Objects::nonNull)
        .forEach(cause -> all.add(Narrator.tell(cause.action())));
    explanation.leading().forEach(finding -> all.add(Narrator.tell(finding)));
    for (Evidence evidence : explanation.evidence()) {
      all.add(Narrator.tell(evidence.topic()));
      evidence.moments().forEach(moment -> all.add(Narrator.tell(moment.action())));
    }
    return String.join("\n", all);
  }
}
