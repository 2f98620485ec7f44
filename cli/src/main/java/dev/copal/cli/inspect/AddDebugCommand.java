package dev.copal.cli.inspect;

import dev.copal.base.Progress;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.output.StandardError;
import dev.copal.cli.output.StandardOutput;
import dev.copal.index.Recording;
import dev.copal.program.debuginfo.DebugFileSearch;
import dev.copal.program.debuginfo.Debuginfod;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal add-debug}. */
@Command(name = "add-debug", description = "Adds the debug files that a trace lacks.")
public final class AddDebugCommand implements Callable<Integer> {
  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The trace (default: the newest here).")
  private @Nullable Path directory;

  @Option(
      names = "--from",
      paramLabel = "PATH",
      description = "A file to try, or a directory to search, before the usual places.")
  private List<Path> from = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    Recording recording = Recording.open(TraceLocation.resolve(directory), Progress.NONE);
    List<String> lines = new ArrayList<>();
    var listener =
        new DebugFileSearch.Listener() {
          @Override
          public void added(String module, Path file) {
            lines.add("added " + file + " for " + module);
          }

          @Override
          public void missing(String module, String what) {
            StandardError.tell(module + " still lacks " + what);
          }
        };
    new DebugFileSearch(
            recording, offered(), Debuginfod.of(System.getenv(), StandardError::tell), listener)
        .run();
    if (lines.isEmpty() && !from.isEmpty()) {
      throw new CommandFailure(
          "nothing was added: no file there is of this build and has DWARF that the trace lacks");
    }
    StandardOutput.print(lines.isEmpty() ? List.of("found nothing to add") : lines);
    return 0;
  }

  private List<Path> offered() throws IOException {
    List<Path> files = new ArrayList<>();
    for (Path path : from) {
      try (Stream<Path> found = Files.walk(path.toRealPath())) {
        found.filter(Files::isRegularFile).sorted().forEach(files::add);
      } catch (UncheckedIOException e) {
        throw new CommandFailure("cannot search " + path + ": " + Failures.describe(e));
      }
    }
    return files;
  }
}
