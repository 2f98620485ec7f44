package dev.copal.system.recording;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.syscalls.Syscall;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Seccomp;
import dev.copal.system.support.Tools;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordCommandTest {
  private static final int ELF_CLASS_AT = 4;
  private static final int ELF_MACHINE_AT = 18;
  private static final int AARCH64 = 183;

  @TempDir Path directory;

  @Test
  void theGuestInheritsWhatItWouldNatively() {
    String probe = Guests.executable("record/inheritance.c").toString();
    String natively = Outcome.of(List.of(probe, "with", probe)).succeeded();
    List<String> recorded = new ArrayList<>(List.of(probe, "with"));
    recorded.addAll(Copal.command("record", "-o", trace(), probe).command());

    assertThat(natively).contains("descriptor 7", "argument 800a2a").doesNotContain("descriptor 0");
    assertThat(Outcome.of(recorded)).isEqualTo(new Outcome(0, natively, ""));
  }

  @Test
  void aScriptGetsItsInputAndGivesItsStatus() throws IOException {
    Path script =
        executable("script", "#!/bin/sh\nread line; echo \"$1 $line\"; exit 7\n".getBytes(UTF_8));

    assertThat(Outcome.of(Copal.command("record", "-o", trace(), "--", script, "got"), "this\n"))
        .isEqualTo(new Outcome(7, "got this\n", ""));
  }

  @Test
  void aCrashEndsTheTraceAtTheFaultingInstruction() throws IOException {
    Path source =
        Files.writeString(
            directory.resolve("crash.c"), "int main(void) {\n*(volatile int *)8 = 1;\n}\n");
    Recording crash = Recording.of(Guests.compile(source, "-static"));

    assertThat(crash.outcome().status()).isEqualTo(128 + 11);
    assertThat(
            crash.query(
                """
                SELECT name, address, pc = register_at('rip', time),
                  (SELECT count(*) FROM executions WHERE executions.pc = signals.pc),
                  time - (SELECT max(time) FROM executions)
                FROM signals\
                """))
        .containsExactly("SIGSEGV,8,true,0,1");
  }

  @Test
  void aSignalToTheRecorderReachesTheGuest() throws IOException, InterruptedException {
    String guest = "trap 'echo ended; exit 3' TERM; echo ready; read line";
    Process recorder = Copal.command("record", "-o", trace(), "/bin/sh", "-c", guest).start();
    try (BufferedReader output = recorder.inputReader(UTF_8)) {
      assertThat(output.readLine()).isEqualTo("ready");
      recorder.toHandle().destroy();
      assertThat(output.readLine()).isEqualTo("ended");
      assertThat(recorder.waitFor()).isEqualTo(3);
    } finally {
      recorder.destroyForcibly();
    }
  }

  @Test
  void aTerminalInterruptsAndSuspendsTheGuest() {
    Path driver = Guests.RESOURCES.resolve("record/terminal.py");
    List<String> command = new ArrayList<>(List.of(Tools.require("python3"), driver.toString()));
    command.addAll(Copal.command("record", "-o", trace()).command());

    assertThat(Outcome.of(command).succeeded()).isEqualTo("suspended\nresumed\ninterrupted once\n");
  }

  @Test
  void programsThatCannotBeRunGetOneLine() throws IOException {
    byte[] elf = Files.readAllBytes(Path.of("/bin/true"));
    byte[] narrow = elf.clone();
    narrow[ELF_CLASS_AT] = 1;
    byte[] foreign = elf.clone();
    foreign[ELF_MACHINE_AT] = (byte) AARCH64;

    assertRefused(127, "not found on PATH", "no-such-program");
    assertRefused(
        127,
        "its interpreter does not exist",
        executable("orphan", "#!/no/such\n".getBytes(UTF_8)));
    assertRefused(126, "permission denied", Files.write(directory.resolve("data"), elf));
    assertRefused(126, "32-bit", executable("narrow", narrow));
    assertRefused(126, "another CPU", executable("foreign", foreign));
  }

  @Test
  void aHostThatCannotRecordGetsOneLine() {
    ProcessBuilder denied = Copal.command("record", "-o", trace(), "/bin/true");
    Seccomp.deny(denied, Syscall.PTRACE);
    ProcessBuilder foreign = Copal.command("record", "-o", trace(), "/bin/true");
    foreign.environment().put("COPAL_JAVA_OPTS", "-Dos.arch=aarch64");

    assertOneLine(Outcome.of(denied, ""), 125, "ptrace is denied");
    assertOneLine(Outcome.of(foreign, ""), 125, "needs Linux on x86-64");
    assertThat(trace()).doesNotExist();
  }

  @Test
  void onlyForceReplacesATraceAndItReplacesNothingElse() throws IOException {
    Copal.run("record", "-o", trace(), "/bin/true").succeeded();
    Path notes = Files.writeString(trace().resolve("notes"), "mine");

    assertOneLine(Copal.run("record", "-o", trace(), "/bin/true"), 125, "already exists");
    Files.writeString(directory.resolve("copal-trace"), "#!/bin/sh\necho only its name is ours\n");
    assertOneLine(Copal.run("record", "--force", "-o", directory, "/bin/true"), 125, "not a trace");
    assertOneLine(Copal.run("record", "--force", "-o", trace(), "no-such"), 127, "not found");
    assertOneLine(
        Copal.run("record", "--force", "-o", trace(), "--from", "no_such", "/bin/false"),
        125,
        "never opened");
    assertThat(Copal.run("info", trace()).succeeded()).contains("/bin/true");
    assertThat(
            Copal.run("record", "--force", "-o", trace(), "--from", "exit", "/bin/false").status())
        .isOne();
    assertThat(trace().resolve("copal-replaced")).doesNotExist();
    assertThat(Copal.run("record", "--force", "-o", trace(), "/bin/false").status()).isOne();
    assertThat(Copal.run("info", trace()).succeeded()).contains("/bin/false");
    assertThat(notes).hasContent("mine");
  }

  @Test
  void withoutADirectoryCommandsUseTheLatestTrace() throws IOException {
    Files.createDirectory(directory.resolve("copal-trace-9"));
    Outcome recorded =
        Outcome.of(Copal.command("record", "/bin/true").directory(directory.toFile()), "");
    Outcome described = Outcome.of(Copal.command("info").directory(directory.toFile()), "");

    assertThat(recorded).isEqualTo(new Outcome(0, "", "copal: the trace is in copal-trace-10\n"));
    assertThat(described.succeeded()).contains("/bin/true");
  }

  private Path trace() {
    return directory.resolve("trace");
  }

  private Path executable(String name, byte[] contents) throws IOException {
    Path file = Files.write(directory.resolve(name), contents);
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  private void assertRefused(int status, String why, Object program) {
    assertOneLine(Copal.run("record", "-o", trace(), program), status, why);
    assertThat(trace()).doesNotExist();
  }

  private static void assertOneLine(Outcome outcome, int status, String part) {
    assertThat(outcome.err()).startsWith("copal: ").contains(part).hasLineCount(1);
    assertThat(outcome.status()).isEqualTo(status);
  }
}
