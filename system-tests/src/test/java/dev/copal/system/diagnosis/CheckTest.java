package dev.copal.system.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.cli.check.FindingText;
import dev.copal.diagnosis.check.Arenas;
import dev.copal.diagnosis.check.Checker;
import dev.copal.diagnosis.findings.CheckReport;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.program.Program;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The programs in {@code check} mark each line that errs, and nothing else may be reported. */
class CheckTest {
  static final Path SOURCES = Guests.RESOURCES.resolve("check");

  private static final Pattern MARK = Pattern.compile(".*; // ([a-z-]+) ?(.*)");

  @ParameterizedTest
  @CsvSource({
    "heap.c, -O0",
    "heap.c, -O2",
    "variables.c, -O0",
    "variables.c, -O2",
    "threads.c, -O2",
    "ordering.c, -O0",
    "objects.cpp, -O0",
    "objects.cpp, -O2",
    "innocent.c, -O0",
    "innocent.c, -O2"
  })
  void findsTheMarkedErrorsAndNoOthers(String source, String level) throws IOException {
    assertFindsTheMarked(source, Guests.compile(SOURCES.resolve(source), level));
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({
    "heap.c, gcc -O2 -static",
    "heap.c, musl-gcc -O0",
    "heap.c, musl-gcc -O2 -static",
    "heap.c, gcc -O2 -ljemalloc",
    "heap.c, gcc -O0 -static -ljemalloc -lm",
    "heap.c, clang -O2",
    "variables.c, clang -O0",
    "variables.c, clang -O2",
    "variables.c, gcc -O2 -no-pie -fno-pie",
    "threads.c, gcc -O0 -static",
    "objects.cpp, clang++ -O2",
    "objects.cpp, g++ -O0 -ljemalloc",
    "innocent.c, clang -O0",
    "innocent.c, clang -O3",
    "innocent.c, gcc -O3 -march=native",
    "innocent.c, gcc -O2 -static",
    "innocent.c, gcc -O2 -ljemalloc"
  })
  void soItDoesWithOtherCompilersAndAllocators(String source, String command) throws IOException {
    List<String> words = List.of(command.split(" ", -1));
    if (words.contains("-ljemalloc")) {
      Tools.requireLibrary("g++", "-ljemalloc");
    }
    String flags =
        Files.readAllLines(SOURCES.resolve(source))
            .getFirst()
            .replace("// build: ", "-g -pthread ");
    assertFindsTheMarked(
        source,
        build(
            words.getFirst(),
            source,
            Stream.concat(Stream.of(flags.split(" ", -1)), words.stream().skip(1))));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void findsThemInRust(int level) throws IOException {
    assertFindsTheMarked(
        "unsafe.rs",
        build("rustc", "unsafe.rs", Stream.of("-g", "-Awarnings", "-Copt-level=" + level)));
  }

  @Test
  void whatCameBeforeAPartialTraceIsNotHeldAgainstTheProgram() {
    Path trace =
        Recording.with(List.of("--from", "begin"), Guests.executable("check/late.c")).trace();
    assertThat(check(trace).findings())
        .extracting(finding -> finding.kind().id() + " " + finding.error().place().function())
        .containsExactly("use-after-free errs");
  }

  @Test
  void theInterpreterFindsWhatCompiledCodeDoes() {
    Path trace = Recording.of(Guests.compile(SOURCES.resolve("variables.c"), "-O1")).trace();
    ProcessBuilder interpreting = Copal.command("check", trace, "--format", "json");
    Copal.addJavaOption(interpreting, "-Dcopal.compileRecipes=false");
    String interpreted = Outcome.of(interpreting, "").out();
    assertThat(trace.resolve("index/findings-2.arrows").toFile().delete()).isTrue();
    assertThat(Copal.run("check", trace, "--format", "json").out())
        .isEqualTo(interpreted)
        .contains("use-after-return");
  }

  static Path build(String compiler, String source, Stream<String> flags) {
    Path program = Scratch.directory("check").resolve("program");
    Outcome.of(
            Stream.concat(
                    Stream.of(
                        Tools.require(compiler),
                        SOURCES.resolve(source).toString(),
                        "-o",
                        program.toString()),
                    flags)
                .toList())
        .succeeded();
    return program;
  }

  private static CheckReport check(Path trace) {
    return Checker.check(Program.open(trace, Progress.NONE), Arenas.NONE);
  }

  private static void assertFindsTheMarked(String source, Path program) throws IOException {
    List<Finding> findings = check(Recording.of(program).trace()).findings();
    List<String> lines = Files.readAllLines(SOURCES.resolve(source));
    List<String> expected = new ArrayList<>();
    Map<Integer, String> words = new HashMap<>();
    int cause = 0;
    for (int line = 1; line <= lines.size(); line++) {
      Matcher mark = MARK.matcher(lines.get(line - 1));
      if (mark.matches() && mark.group(1).equals("cause")) {
        cause = line;
      } else if (mark.matches()) {
        expected.add(source + ":" + line + " " + mark.group(1) + " " + cause);
        words.put(line, mark.group(2));
        cause = 0;
      }
    }
    assertThat(findings)
        .as(() -> findings.stream().map(FindingText::headline).collect(Collectors.joining("\n")))
        .extracting(
            each ->
                "%s:%d %s %d"
                    .formatted(
                        each.error().place().fileName(),
                        each.error().place().line(),
                        each.kind().id(),
                        each.cause() == null ? 0 : each.cause().place().line()))
        .containsExactlyInAnyOrderElementsOf(expected);
    findings.forEach(
        each -> assertThat(Narrator.tell(each)).contains(words.get(each.error().place().line())));
  }
}
