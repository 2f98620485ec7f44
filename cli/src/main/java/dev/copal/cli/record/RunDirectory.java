package dev.copal.cli.record;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a hunt records each run, until it is known whether the run is worth keeping. */
final class RunDirectory implements AutoCloseable {
  private final Path directory;
  private boolean stranded;

  private RunDirectory(Path directory) {
    this.directory = directory;
  }

  static RunDirectory beside(Path destination) throws IOException {
    Path absolute = destination.toAbsolutePath().normalize();
    Path parent = Objects.requireNonNullElse(absolute.getParent(), absolute);
    if (!Files.isDirectory(parent)) {
      Files.createDirectories(parent);
    }
    return new RunDirectory(Files.createTempDirectory(parent, "copal-run-"));
  }

  Path emptied() throws IOException {
    TraceDirectory.deleteTrace(directory);
    return directory;
  }

  /**
   * Returns where it went, which for null is the next numbered directory. A failure loses nothing.
   */
  Path keepAs(@Nullable Path destination, boolean force) throws IOException {
    try (TraceDirectory created = TraceDirectory.create(destination, force)) {
      copyTo(created.path());
      return created.path();
    } catch (IOException | CommandFailure failure) {
      stranded = true;
      throw new CommandFailure(Failures.describe(failure) + "; the run's trace is in " + directory);
    }
  }

  private void copyTo(Path destination) throws IOException {
    List<Path> entries;
    try (Stream<Path> tree = Files.walk(directory)) {
      entries = tree.skip(1).toList();
    }
    for (Path entry : entries) {
      Path copy = destination.resolve(directory.relativize(entry));
      if (Files.isDirectory(entry)) {
        Files.createDirectory(copy);
      } else {
        linkOrCopy(entry, copy);
      }
    }
  }

  private static void linkOrCopy(Path file, Path copy) throws IOException {
    try {
      Files.createLink(copy, file);
    } catch (IOException onAnotherFileSystem) {
      Files.copy(file, copy);
    }
  }

  @Override
  public void close() throws IOException {
    if (!stranded) {
      Files.delete(emptied());
    }
  }
}
