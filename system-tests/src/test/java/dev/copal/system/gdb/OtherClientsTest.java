package dev.copal.system.gdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.debugger.gdb.GdbServer;
import dev.copal.program.Program;
import dev.copal.rerun.diverge.SandboxDiversion;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Tools;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class OtherClientsTest {
  private final Path executable = Guests.compile(Guests.RESOURCES.resolve("dap/steps.c"), "-O0");
  private final GdbServer server =
      new GdbServer(
          Program.open(Recording.of(executable).trace(), Progress.NONE),
          SandboxDiversion::new,
          null,
          null,
          _ -> {});

  @Test
  void lldbStopsAtABreakpointAndReadsItsArguments() throws Exception {
    String lldb = Tools.require("lldb");
    String printed =
        Gdb.serving(
            server,
            address ->
                Outcome.of(
                        List.of(
                            lldb,
                            "-b",
                            "-x",
                            "-O",
                            "settings set symbols.enable-external-lookup false",
                            executable.toString(),
                            "-o",
                            "gdb-remote " + address,
                            "-o",
                            "b weigh",
                            "-o",
                            "c",
                            "-o",
                            "bt"))
                    .out());
    assertThat(printed).contains("weigh(text=\"abc\", bonus=1)", "main(argc=1");
  }

  @Test
  void aGdbThatReadsNoDescriptionGetsTheRegistersThatItExpects() throws Exception {
    String script =
        "break weigh\ncontinue => bonus=1\nprint $mxcsr => IM DM\nreverse-finish => in main";
    assertThat(
            Gdb.serving(
                server,
                (String address) ->
                    String.join(
                        "",
                        Gdb.run(
                            List.of(
                                "-iex",
                                "set remote target-features-packet off",
                                "-ex",
                                "target remote " + address),
                            script))))
        .doesNotContain("too long");
  }
}
