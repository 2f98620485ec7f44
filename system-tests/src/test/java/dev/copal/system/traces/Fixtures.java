package dev.copal.system.traces;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The committed traces of format version 1. Tests use copies, since a query adds an index. */
final class Fixtures {
  static final Path DIRECTORY = Guests.RESOURCES.resolve("format-1");
  static final List<String> NAMES = List.of("whole", "window", "parts");

  private Fixtures() {}

  static Path copy(String name) throws IOException {
    return copyOf(DIRECTORY.resolve(name));
  }

  static Path copyOf(Path trace) throws IOException {
    Path copy = Scratch.directory("fixture");
    for (Path file : files(trace)) {
      Path target = copy.resolve(trace.relativize(file));
      Files.createDirectories(target.getParent());
      Files.copy(file, target);
    }
    return copy;
  }

  static List<Path> files(Path trace) throws IOException {
    return entries(trace).stream().filter(Files::isRegularFile).toList();
  }

  /** Files and directories, without the trace's own. */
  static List<Path> entries(Path trace) throws IOException {
    try (Stream<Path> tree = Files.walk(trace)) {
      return tree.skip(1).sorted().toList();
    }
  }
}
