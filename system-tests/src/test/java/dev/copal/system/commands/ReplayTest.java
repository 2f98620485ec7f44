package dev.copal.system.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.linux.Signals;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code copal replay} into rebuilt programs. */
class ReplayTest {
  private static final int DEPARTED = 125;

  @Test
  void aRebuiltProgramGetsTheRecordedInputsOrIsStopped() throws IOException {
    Path files = Scratch.directory("inputs");
    Path trace = Scratch.directory("replay").resolve("trace");
    Files.writeString(files.resolve("input"), "hello\n");
    ProcessBuilder record =
        Copal.command("record", "-o", trace, Guests.executable("replay/inputs.c"), files);
    record.environment().put("RECORDED", "then");
    Outcome recorded = Outcome.of(record, "");
    assertThat(recorded.out()).contains("mapped hello", "got 'hello ' 'world'", "variable then");
    Files.delete(files.resolve("result"));
    Files.delete(files);

    Path again = trace.resolveSibling("again");
    Outcome traced =
        Copal.run(
            "replay",
            trace,
            "-o",
            again,
            "--",
            rebuilt("inputs.c", "-O0", "-DTRACED", "-DOTHER_BYTES"));
    assertThat(traced.status()).as(traced.err()).isEqualTo(3);
    assertThat(traced.out()).isEqualTo("trace: 2 arguments\n" + recorded.out());
    assertThat(traced.err())
        .contains("trace: between the clocks")
        .containsPattern("writes other bytes to \\S+ from byte 18890 on");
    assertThat(files).doesNotExist();
    Recording.verify(again);

    Outcome otherFile = Copal.run("replay", trace, "--", rebuilt("inputs.c", "-DOTHER_FILE"));
    assertThat(otherFile.status()).isEqualTo(DEPARTED);
    assertThat(otherFile.err())
        .containsPattern("in files at inputs.c:\\d+, asks for something else than it did")
        .contains(
            "now:      openat(AT_FDCWD, \"other\", O_RDONLY)\n",
            "recorded: openat(AT_FDCWD, \"input\", O_RDONLY) = 3, in files");

    Outcome otherRequest = Copal.run("replay", trace, "--", rebuilt("inputs.c", "-DOTHER_REQUEST"));
    assertThat(otherRequest.status()).isEqualTo(DEPARTED);
    assertThat(otherRequest.err())
        .contains(
            "sends other bytes than it did, from byte 6 on", "\"hello again\"", "\"hello world\"");
  }

  @Test
  void threadsKeepTheirOrderAndAFixGetsPastTheCrash() {
    Recording recorded =
        Recording.with(List.of("--seed", "1"), Guests.executable("replay/threads.c"));
    assertThat(recorded.outcome().status()).isEqualTo(128 + Signals.SEGV);

    Outcome fixed = replay(recorded, rebuilt("threads.c", "-O0", "-DFIXED"));
    assertThat(fixed.succeeded()).isEqualTo(recorded.outcome().out());
    assertThat(remarksIn(fixed))
        .containsExactly(
            "copal: the program exited with status 0; in the recording it was killed by SIGSEGV");
  }

  @Test
  void childrenAndSignalsAreReplayed() {
    Recording recorded = Recording.of(Guests.executable("replay/family.c"));
    assertThat(recorded.outcome().out())
        .contains("blocked 1", "status 15", "restarted 1", "timer 1");

    Outcome traced = replay(recorded, rebuilt("family.c", "-O0", "-DTRACED"));
    assertThat(traced.out()).as(traced.err()).isEqualTo(recorded.outcome().out());
    assertThat(traced.status()).isEqualTo(128 + Signals.ABRT);
  }

  @Test
  void theWorldIsLeftAlone() throws Exception {
    Path world = Scratch.directory("world");
    Process bystander = new ProcessBuilder("sleep", "600").start();
    try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(world.resolve("socket"))).configureBlocking(false);
      furnish(world);
      Recording recorded =
          Recording.of(
              Guests.executable("replay/world.c"),
              world.toString(),
              Long.toString(bystander.pid()));
      assertThat(recorded.outcome().succeeded()).isEqualTo("0 5 0\n");
      assertThat(Files.readString(world.resolve("kept"))).startsWith("mww");
      server.accept().close();
      Files.delete(world.resolve("made"));
      furnish(world);
      Outcome.of(List.of("sh", "-c", "kill -CONT " + bystander.pid())).succeeded();

      assertThat(replay(recorded, Guests.executable("replay/world.c")).succeeded())
          .isEqualTo("0 5 0\n");
      assertThat(replay(recorded, rebuilt("world.c", "-DESCAPE=1")).err())
          .contains("now:      unlink(\"kept\")");
      assertThat(replay(recorded, rebuilt("world.c", "-DESCAPE=2", "-no-pie")).err())
          .isEqualTo("copal: cannot replay a system call that is made by int 0x80\n");

      assertThat(world.toFile().list()).containsExactlyInAnyOrder("kept", "removed", "socket");
      assertThat(world.resolve("kept")).hasContent("as it was");
      assertThat(server.accept()).isNull();
      assertThat(Files.readString(Path.of("/proc/" + bystander.pid() + "/status")))
          .contains("(sleeping)");
    } finally {
      bystander.destroyForcibly();
    }
  }

  @Tag("slow")
  @Test
  void theProgramIsFoundOnTodaysPathAndGetsTheRecordedFile() throws IOException {
    Path directory = Files.createDirectory(Scratch.directory("replay").resolve("build-linux"));
    Path file = Files.writeString(directory.resolve("file"), "a");
    Path program = Files.copy(Guests.executable("replay/discarded.c"), directory.resolve("app"));
    Recording recorded = Recording.of(program, file.toString());
    Files.writeString(file, "b");
    ProcessBuilder replay = Copal.command("replay", recorded.trace(), "--", "app");
    replay.environment().merge("PATH", ":" + directory, String::concat);
    assertThat(Outcome.of(replay, "").succeeded()).isEqualTo("aa\n");
  }

  @Tag("slow")
  @Test
  void aScriptGetsTheArgumentsThatItHad() throws IOException {
    Path script =
        Files.writeString(
            Scratch.directory("replay").resolve("job"), "#!/bin/sh -e\necho \"$@\"\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    assertThat(replay(Recording.of(script, "x"), script).succeeded()).isEqualTo("x\n");
  }

  private static void furnish(Path world) throws IOException {
    Files.writeString(world.resolve("kept"), "as it was");
    Files.writeString(world.resolve("removed"), "");
  }

  private static Path rebuilt(String source, String... flags) {
    return Guests.compile(Guests.RESOURCES.resolve("replay").resolve(source), flags);
  }

  private static Outcome replay(Recording recorded, Path program) {
    return Copal.run("replay", recorded.trace(), "--", program);
  }

  private static List<String> remarksIn(Outcome outcome) {
    return outcome.err().lines().filter(line -> line.startsWith("copal: ")).toList();
  }
}
