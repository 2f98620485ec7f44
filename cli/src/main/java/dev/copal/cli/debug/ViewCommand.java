package dev.copal.cli.debug;

import dev.copal.cli.Caller;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.UserState;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.program.Program;
import dev.copal.viewer.Viewer;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code copal view}. */
@Command(
    name = "view",
    description = {
      "Shows a trace in the browser.",
      "It prints the page's address, which only this machine can reach, and serves until Ctrl-C."
    })
public final class ViewCommand implements Callable<Integer> {
  private static final int LAST_PORT = 65_535;

  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The trace (default: the newest here).")
  private @Nullable Path directory;

  @Option(names = "--port", paramLabel = "N", description = "The port (default: any free one).")
  private int port;

  @Option(names = "--no-open", description = "Do not open a browser.")
  private boolean noOpen;

  @Spec
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  private CommandSpec spec;

  @Override
  public Integer call() throws IOException, InterruptedException, SQLException {
    if (port < 0 || port > LAST_PORT) {
      throw new ParameterException(spec.commandLine(), "--port must be from 0 to " + LAST_PORT);
    }
    try (SegmentProgress progress = new SegmentProgress("indexing")) {
      Program program = Program.open(TraceLocation.resolve(directory), progress);
      var _ = program.recording().index();
      try (Viewer viewer =
          Viewer.start(program, port, UserState.directory().resolve("bookmarks"))) {
        System.out.println(viewer.address());
        if (!noOpen && hasDesktop()) {
          openBrowser(viewer);
        }
        viewer.join();
      }
    }
    return 0;
  }

  /** Without one, xdg-open would start a text browser in our terminal. */
  private static boolean hasDesktop() {
    return Stream.of("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
        .map(System::getenv)
        .anyMatch(value -> value != null && !value.isEmpty());
  }

  private static void openBrowser(Viewer viewer) throws IOException {
    ProcessBuilder opener = Caller.command(List.of("xdg-open", viewer.invitation().toString()));
    try {
      opener.redirectOutput(Redirect.DISCARD).redirectError(Redirect.DISCARD).start();
    } catch (IOException _) {
      System.err.println("copal: there is no xdg-open; open that address in a browser");
    }
  }
}
