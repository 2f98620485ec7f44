package dev.copal.viewer;

import dev.copal.program.Program;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.URI;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.Statement;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.component.LifeCycle;

/** The server of one trace's page, on the loopback interface. */
public final class Viewer implements AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";

  private final Server server = new Server();
  private final Databases databases;
  private final Guard guard;
  private final URI root;

  private Viewer(Program program, ServerSocketChannel socket, Path bookmarks)
      throws IOException, SQLException {
    HttpConfiguration http = new HttpConfiguration();
    http.setSendServerVersion(false);
    ServerConnector connector = new ServerConnector(server, 1, 1, new HttpConnectionFactory(http));
    connector.open(socket);
    root = URI.create("http://" + LOOPBACK + ":" + socket.socket().getLocalPort() + "/");
    databases = new Databases(program);
    guard =
        new Guard(
            new Routes(
                databases,
                new SourceFiles(program.sources(), databases),
                new Bookmarks(bookmarks, program.trace())));
    server.addConnector(connector);
    server.setHandler(guard);
    Thread.ofPlatform().name("warm-up").daemon().start(() -> warmUp(program.trace().endTime()));
    LifeCycle.start(server);
  }

  /**
   * Starts serving.
   *
   * @param port 0 for any that is free
   * @param bookmarks the directory in which they are kept, which is made when there is one
   */
  public static Viewer start(Program program, int port, Path bookmarks)
      throws IOException, SQLException {
    ServerSocketChannel socket = ServerSocketChannel.open(StandardProtocolFamily.INET);
    try {
      socket.setOption(StandardSocketOptions.SO_REUSEADDR, true);
      socket.bind(new InetSocketAddress(Inet4Address.ofLiteral(LOOPBACK), port));
      return new Viewer(program, socket, bookmarks);
    } catch (BindException refused) {
      socket.close();
      throw new IOException("cannot listen on port " + port + ": " + refused.getMessage(), refused);
    } catch (IOException | SQLException | RuntimeException failure) {
      socket.close();
      throw failure;
    }
  }

  /** Reads the symbols and the index of calls while the browser starts. */
  private void warmUp(long endTime) {
    try {
      databases.use(
          Databases.User.PAGE,
          connection -> {
            try (Statement statement = connection.createStatement()) {
              return statement.execute("SELECT count(*) FROM stack_at(" + (endTime - 1) + ")");
            }
          });
    } catch (SQLException _) {
      // The page will ask again, and show why.
    }
  }

  /** The page. Whoever has this can read the trace. */
  public URI address() {
    return root.resolve(guard.token() + "/");
  }

  /** An address that leads to the page once, for a command line, which other users can see. */
  public URI invitation() {
    return root.resolve(guard.newTicket());
  }

  /** Waits until it is closed. */
  public void join() throws InterruptedException {
    server.join();
  }

  @Override
  public void close() throws SQLException {
    LifeCycle.stop(server);
    databases.close();
  }
}
