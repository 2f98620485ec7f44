package dev.copal.cli.debug;

import dev.copal.cli.Caller;
import dev.copal.cli.Failures;
import dev.copal.debugger.dap.DapServer;
import dev.copal.rerun.diverge.SandboxDiversion;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

/** {@code copal dap}. */
@Command(
    name = "dap",
    description = "Serves an editor over the Debug Adapter Protocol, on standard input and output.")
public final class DapCommand implements Callable<Integer> {
  @Override
  public Integer call() {
    DapServer.serve(
        System.in,
        new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)),
        DapCommand::record,
        SandboxDiversion::new,
        Failures::describe);
    return 0;
  }

  private static ProcessBuilder record(Path trace, List<String> program) throws IOException {
    return Caller.command(
        Stream.concat(
                Stream.of(
                    System.getProperty("copal.launcher", "copal"),
                    "record",
                    "--force",
                    "-o",
                    trace.toString(),
                    "--"),
                program.stream())
            .toList());
  }
}
