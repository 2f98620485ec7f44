package dev.copal.system.program;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.program.Program;
import dev.copal.program.navigation.BreakpointHits;
import dev.copal.program.navigation.Stepper.Stride;
import dev.copal.program.navigation.StopSite;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The oracle is a live gdb. */
class GdbStepsTest {
  @ParameterizedTest
  @CsvSource({"gcc, INTO, step", "gcc, OVER, next", "clang, INTO, step"})
  void stepsStopWhereGdbDoesAndRetraceThatBackward(String compiler, Stride stride, String command)
      throws IOException {
    Path directory = Scratch.directory("steps");
    Path program = directory.resolve("steps");
    Outcome.of(
            List.of(
                Tools.require(compiler),
                "-g",
                "-O0",
                "-no-pie",
                Guests.RESOURCES.resolve("dap/steps.c").toString(),
                "-o",
                program.toString()))
        .succeeded();
    Path script =
        Files.writeString(
            directory.resolve("script"),
            "break main\nrun\nwhile $pc < 0x500000\nprintf \"at %%ld\\n\", $pc\n%s\nend\n"
                .formatted(command));
    List<Long> expected =
        Outcome.of(
                List.of(
                    Tools.require("gdb"),
                    "-batch",
                    "-nx",
                    "-x",
                    script.toString(),
                    program.toString()))
            .out()
            .lines()
            .filter(line -> line.startsWith("at "))
            .map(line -> Long.valueOf(line.substring(3)))
            .toList();
    assertThat(expected).hasSizeGreaterThan(8);

    Program run = Program.open(Recording.of(program).trace(), Progress.NONE);
    BreakpointHits.Hit main =
        run.hitsOf(new StopSite(new StopSite.Function("main"), null))
            .between(0, Long.MAX_VALUE)
            .findFirst()
            .orElseThrow();
    int tid = main.thread().tid();
    List<Long> times =
        Stream.iterate(
                main.time(), time -> run.stepper().step(stride, tid, time, 0, false).orElseThrow())
            .limit(expected.size())
            .toList();
    assertThat(times.stream().map(time -> run.recording().tickAt(time).pc()))
        .containsExactlyElementsOf(expected);
    assertThat(
            Stream.iterate(
                    times.getLast(),
                    time -> run.stepper().step(stride, tid, time, 0, true).orElseThrow())
                .limit(times.size()))
        .containsExactlyElementsOf(times.reversed());
  }
}
