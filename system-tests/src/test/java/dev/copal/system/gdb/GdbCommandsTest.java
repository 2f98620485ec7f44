package dev.copal.system.gdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code copal gdb} and {@code copal gdbserver} as users start them. */
class GdbCommandsTest {
  @Test
  void opensACrashAfterTheProgramAndItsDebugFilesAreGone() throws IOException {
    Tools.require("gdb");
    Path directory =
        Files.createDirectory(Scratch.directory("odd").resolve("it's \"a\" <$dir> & é"));
    Path program = strippedCopy("gdb/tour.c", directory);
    Path plugin = strippedCopy("gdb/plugin.c", directory);
    Path recorded = Recording.of(program, plugin.toString()).trace();
    Scratch.delete(directory);
    Path trace = Files.move(recorded, directory);
    Timed crash =
        Trace.open(trace).history().stream()
            .filter(t -> t.change() instanceof Change.Signal)
            .toList()
            .getLast();
    String script =
        """
        backtrace               => main \\(argc=2.*tour.c
        when                    => time %d
        break bump
        reverse-continue        => bump \\(by=3\\) at .*plugin.c
        """
            .formatted(crash.time());
    String time = "0X0_" + Long.toHexString(crash.time());
    List<Object> arguments = new ArrayList<>(List.of("gdb", trace, "--time", time, "--"));
    arguments.addAll(Gdb.arguments(script));
    Gdb.checked(script, Copal.run(arguments.toArray()).succeeded());
  }

  @Test
  void gdbGetsTheUsersEnvironmentAndNotTheLaunchers() throws IOException {
    Path directory = Scratch.directory("environment");
    Path gdb = Files.writeString(directory.resolve("gdb"), "#!/bin/sh\n/bin/cat /proc/$$/environ");
    assertThat(gdb.toFile().setExecutable(true)).isTrue();
    ProcessBuilder command = Copal.command("gdb", Subject.tour().recording().trace().directory());
    Map<String, String> environment = command.environment();
    environment.keySet().removeIf(name -> !name.matches("COPAL_.*|JAVA_HOME"));
    environment.putAll(Map.of("PATH", directory.toString(), "LANG", "de_DE", "A.B", "é=1"));
    Path temporary = Scratch.directory("tmp");
    environment.put("TMPDIR", temporary.toString());

    assertThat(Outcome.of(command, "").succeeded().split("\0"))
        .containsExactlyInAnyOrderElementsOf(
            environment.entrySet().stream()
                .map(each -> each.getKey() + "=" + each.getValue())
                .toList());
    assertThat(temporary).isEmptyDirectory();
  }

  @Test
  void speaksTheMachineInterface() {
    Tools.require("gdb");
    String input =
        """
        1-break-insert square
        2-exec-continue
        3-exec-finish --reverse
        4-interpreter-exec console "goto-time 1000"
        5-data-evaluate-expression $copal_time
        6-exec-continue --reverse
        """;
    Path trace = Subject.tour().recording().trace().directory();
    String out =
        Outcome.of(
                Copal.command(
                    "gdb",
                    trace,
                    "--",
                    "-nx",
                    "-i=mi",
                    "-iex",
                    "set debug-file-directory /nonexistent"),
                input)
            .succeeded();
    assertThat(out)
        .containsSubsequence(
            "*stopped,reason=\"breakpoint-hit\"",
            "3^running",
            "func=\"main\"",
            "4^running",
            "*stopped,reason=\"signal-received\"",
            "5^done,value=\"1000\"",
            "6^running",
            "*stopped");
    assertThat(out).doesNotContain("^error");
  }

  @Test
  void servesOnStandardInputAndOutput() {
    Path trace = Subject.tour().recording().trace().directory();
    Gdb.run(
        List.of(
            "-ex",
            "target remote | COPAL_NO_BUILD=1 '%s/copal' gdbserver '%s'"
                .formatted(Copal.ROOT, trace)),
        """
        break square
        continue                => x=3
        print total = 1         => Cannot access memory
        print square(5)         => = 25
        print total             => = 0
        info sharedlibrary      => target:.*libc
        monitor goto 7
        continue                => time 7,
        """);
  }

  private static Path strippedCopy(String source, Path directory) {
    String built = Guests.executable(source).toString();
    Path copy = directory.resolve(Path.of(built).getFileName());
    String objcopy = Tools.require("objcopy");
    Outcome.of(List.of(objcopy, "--only-keep-debug", built, copy + ".debug")).succeeded();
    Outcome.of(
            List.of(
                objcopy, "-g", "--add-gnu-debuglink=" + copy + ".debug", built, copy.toString()))
        .succeeded();
    return copy;
  }
}
