package dev.copal.cli.debug;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.debugger.gdb.GdbServer;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal gdbserver}. */
@Command(
    name = "gdbserver",
    description = "Serves a trace to one gdb, on standard input and output or on a loopback port.")
public final class GdbserverCommand implements Callable<Integer> {
  private static final int LAST_PORT = 65535;
  private static final String LOOPBACK = "127.0.0.1";

  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The trace (default: the newest here).")
  private @Nullable Path directory;

  @Mixin private GdbOptions options = new GdbOptions();

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "Listen on this port of " + LOOPBACK + "; 0 chooses a free one.")
  private @Nullable Integer port;

  @Override
  public Integer call() throws IOException {
    if (port != null && (port < 0 || port > LAST_PORT)) {
      throw new CommandFailure(Failures.USAGE, "--port must be from 0 to " + LAST_PORT);
    }
    GdbServer server = options.open(directory);
    if (port == null) {
      server.serve(System.in, new FileOutputStream(FileDescriptor.out));
      return 0;
    }
    try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.INET)) {
      listener.bind(new InetSocketAddress(InetAddress.ofLiteral(LOOPBACK), port));
      System.err.println(
          "copal: listening on " + LOOPBACK + ":" + listener.socket().getLocalPort());
      server.serve(listener);
    } catch (BindException e) {
      throw new CommandFailure("cannot listen on port " + port + ": " + e.getMessage());
    }
    return 0;
  }
}
