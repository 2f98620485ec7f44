package dev.copal.cli.debug;

import dev.copal.cli.Caller;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.debugger.gdb.GdbServer;
import dev.copal.trace.store.Disk;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import java.util.concurrent.Callable;
import org.jline.utils.Signals;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;

/** {@code copal gdb}: runs gdb, and serves it on a socket that only this user can reach. */
@Command(
    name = "gdb",
    description = "Debugs a trace in gdb, forward and backward. Arguments after -- go to gdb.",
    customSynopsis = "copal gdb [DIR] [--pid N] [--time T] [-- GDB_ARG...]",
    preprocessor = GdbCommand.Separator.class)
public final class GdbCommand implements Callable<Integer> {
  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The trace (default: the newest here).")
  private @Nullable Path directory;

  @Mixin private GdbOptions options = new GdbOptions();

  private final List<String> gdbArguments = new ArrayList<>();

  /** Takes gdb's arguments away, so that the first is not read as DIR. */
  static final class Separator implements IParameterPreprocessor {
    @Override
    @SuppressWarnings("JdkObsolete") // picocli's type.
    public boolean preprocess(
        Stack<String> arguments, CommandSpec spec, ArgSpec unused, Map<String, Object> info) {
      int separator = arguments.lastIndexOf("--");
      if (separator >= 0) {
        ((GdbCommand) spec.userObject())
            .gdbArguments.addAll(arguments.subList(0, separator).reversed());
        arguments.subList(0, separator + 1).clear();
      }
      return false;
    }
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    GdbServer server = options.open(directory);
    Path scratch = SocketDirectory.create();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> delete(scratch)));
    Path socket = scratch.resolve("socket");
    ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    listener.bind(UnixDomainSocketAddress.of(socket));
    Process gdb = start(server.prepare(scratch), socket);
    Runtime.getRuntime().addShutdownHook(new Thread(gdb::destroy));
    Signals.register("INT", () -> passOnInterrupt(gdb));
    var _ = gdb.onExit().thenRun(() -> close(listener));
    try (listener) {
      server.serve(listener);
    } catch (ClosedChannelException _) {
      // gdb ended without connecting, as it does after --help.
    }
    return gdb.waitFor();
  }

  private Process start(Path script, Path socket) throws IOException {
    List<String> command = new ArrayList<>(List.of("gdb", "-q", "-ix", script.toString()));
    command.addAll(List.of("-ex", "target remote " + socket, "-ex", "monitor when"));
    command.addAll(gdbArguments);
    ProcessBuilder gdb = Caller.command(command);
    try {
      return gdb.inheritIO().start();
    } catch (IOException _) {
      throw new CommandFailure("cannot run gdb: install it, or put it on PATH");
    }
  }

  /**
   * A terminal's Ctrl-C reaches gdb by itself, but an editor signals only the process it started.
   */
  private static void passOnInterrupt(Process gdb) {
    if (!SegmentProgress.errorIsTerminal()) {
      try {
        new ProcessBuilder("/bin/sh", "-c", "kill -INT " + gdb.pid()).start();
      } catch (IOException e) {
        System.err.println("copal: cannot interrupt gdb: " + e.getMessage());
      }
    }
  }

  private static void close(ServerSocketChannel listener) {
    try {
      listener.close();
    } catch (IOException _) {
      // Nothing was written to it.
    }
  }

  private static void delete(Path scratch) {
    try {
      Disk.delete(scratch);
    } catch (IOException _) {
      // What is left is private, and in the temporary directory.
    }
  }
}
