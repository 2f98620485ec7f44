package dev.copal.system.recording;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.copal.base.syscalls.Syscall;
import dev.copal.system.support.Container;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Seccomp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Recording, verifying and querying in a {@link Container}, and under other inherited filters. */
class ContainerTest {
  private final Path trace = Scratch.directory("container").resolve("trace");

  static List<String> guests() throws IOException {
    return names("guests").stream().filter(name -> !name.endsWith(".h")).toList();
  }

  static List<String> programs() throws IOException {
    return names("programs");
  }

  @ParameterizedTest
  @EnumSource
  void aPipelineIsRecordedVerifiedAndQueried(Container container) {
    assertThat(record(container, "sh", "-c", "echo hello | tr a-z A-Z"))
        .isEqualTo(new Outcome(0, "HELLO\n", ""));
    assertThat(in(container, Copal.command("verify", trace)).succeeded()).startsWith("ok:");
    String query = "SELECT count(*) FROM output WHERE text LIKE 'HELLO%'";
    assertThat(in(container, Copal.command("sql", trace, "--format", "csv", query)).succeeded())
        .endsWith("\n1\n");
  }

  @Tag("slow")
  @ParameterizedTest
  @MethodSource("guests")
  void aGuestBehavesAsItDoesNatively(String name) {
    String guest = Guests.executable("guests/" + name).toString();
    Container container = name.hashCode() % 2 == 0 ? Container.ERROR : Container.KILL;
    Outcome natively = in(container, new ProcessBuilder(guest));

    assertThat(record(container, guest)).isEqualTo(Guests.whenRecorded("guests/" + name, natively));
    Recording.verify(trace);
  }

  @Tag("slow")
  @ParameterizedTest
  @MethodSource("programs")
  void aRealProgramBehavesAsItDoesNatively(String name) throws IOException {
    Path script = Guests.RESOURCES.resolve("programs").resolve(name);
    String built = Guests.prepare(script);
    Outcome natively = in(Container.ERROR, new ProcessBuilder(script.toString(), built));

    assertThat(natively.succeeded()).isNotEmpty();
    assertThat(record(Container.ERROR, script.toString(), built)).isEqualTo(natively);
    assertThat(in(Container.ERROR, Copal.command("verify", trace)).succeeded()).startsWith("ok:");
    String query = "SELECT count(*) > 0 FROM syscalls WHERE name = 'write'";
    assertThat(in(Container.ERROR, Copal.command("sql", trace, query)).succeeded())
        .contains("true");
  }

  @Test
  void aWindowOpensAndCloses() {
    Path guest = Guests.executable("record/sandboxed.c");
    Outcome outcome = record(Container.KILL, "--from", "opened:2", "--until", "opened", guest, "0");

    assertThat(outcome.succeeded()).isEqualTo("starting\nround 0\nround 1\nround 2\n");
    assertThat(Recording.query(trace, "SELECT arg0 FROM calls WHERE function = 'opened'"))
        .containsExactly("1");
    Recording.verify(trace);
  }

  @Test
  void theRecordersMemoryDoesNotCountAgainstTheLimitOnLocking() {
    String guest = Guests.executable("record/lock_all.c").toString();
    Outcome natively = in(Container.KILL, new ProcessBuilder(guest));
    assumeThat(natively.out()).as("the limit is the usual 8 MB, or more").startsWith("mlockall: 0");

    assertThat(record(Container.KILL, guest)).isEqualTo(natively);
    Recording.verify(trace);
  }

  @Test
  void anUnreadableProgramRunsUnrecorded() throws IOException {
    Path secret = Files.copy(Path.of("/bin/echo"), trace.resolveSibling("secret"));
    Files.setPosixFilePermissions(secret, PosixFilePermissions.fromString("--x--x--x"));

    assertThat(record(Container.ERROR, "sh", "-c", secret + " one; /bin/echo two"))
        .isEqualTo(
            new Outcome(0, "one\ntwo\n", "copal: secret runs unrecorded, as it is not readable\n"));
    assertThat(Recording.query(trace, "SELECT trim(text, chr(10)) FROM output"))
        .containsExactly("two");
    assertThat(
            Recording.query(
                trace, "SELECT argv[2], exit_code FROM processes WHERE executable = 'secret'"))
        .containsExactly("one,0");
  }

  /** As under systemd's SystemCallFilter=~@resources. */
  @Test
  void callsThatAreNotNeededAreLeftOutIfTheyWouldKill() {
    ProcessBuilder command = Copal.command("record", "-o", trace, "/bin/echo", "hello");
    Seccomp.killAt(command, Syscall.SCHED_SETAFFINITY, Syscall.PERSONALITY, Syscall.FLOCK);

    assertThat(Outcome.of(command, "")).isEqualTo(new Outcome(0, "hello\n", ""));
  }

  @ParameterizedTest
  @CsvSource({
    Syscall.PTRACE + ", allow ptrace in",
    Syscall.SHMCTL + ", 'allow shmget, shmat, shmctl and shmdt in'"
  })
  void aFilterThatWouldKillForANeededCallIsNamed(int call, String cure) {
    Outcome recorded =
        Outcome.of(Seccomp.killAt(Copal.command("record", "-o", trace, "true"), call), "");
    Outcome examined = Outcome.of(Seccomp.killAt(Copal.command("doctor"), call), "");

    assertThat(recorded.status()).isEqualTo(125);
    assertThat(recorded.err()).contains(cure, "seccomp").hasLineCount(1);
    assertThat(examined.out()).contains(cure).endsWith("copal cannot record here.\n");
  }

  @Test
  void aProcOfAnotherNamespaceIsNamed() {
    Outcome outcome =
        Outcome.of(Container.inNamespaces(Copal.command("record", "-o", trace, "true")), "");

    assertThat(outcome.status()).isEqualTo(125);
    assertThat(outcome.err()).contains("mount -t proc proc /proc").hasLineCount(1);
  }

  private Outcome record(Container container, Object... arguments) {
    List<Object> command = new ArrayList<>(List.of("record", "--no-index", "-o", trace));
    command.addAll(List.of(arguments));
    return in(container, Copal.command(command.toArray()));
  }

  private static Outcome in(Container container, ProcessBuilder command) {
    return Outcome.of(container.around(command.directory(Scratch.directory("cwd").toFile())), "");
  }

  private static List<String> names(String directory) throws IOException {
    try (Stream<Path> files = Files.list(Guests.RESOURCES.resolve(directory))) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    }
  }
}
