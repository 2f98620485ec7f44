package dev.copal.benchmarks;

import dev.copal.trace.store.Trace;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A scratch directory in which commands are run and timed. */
final class Bench implements AutoCloseable {
  /** How a command went. {@code megabytes} is the peak of its largest process. */
  record Run(double seconds, long megabytes, String output) {}

  final Path root;
  final Path scratch;

  Bench(Path root) throws IOException {
    this.root = root;
    scratch = Files.createTempDirectory("copal-benchmark");
  }

  Run run(List<?> prefix, List<String> command) throws IOException, InterruptedException {
    Path output = scratch.resolve("output");
    Path memory = scratch.resolve("memory");
    List<String> words = new ArrayList<>(List.of("time", "-f", "%M", "-o", memory.toString()));
    prefix.forEach(word -> words.add(word.toString()));
    words.addAll(command);
    long start = System.nanoTime();
    int status =
        new ProcessBuilder(words)
            .directory(scratch.toFile())
            .redirectInput(new File("/dev/null"))
            .redirectOutput(output.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start()
            .waitFor();
    double seconds = secondsSince(start);
    if (status != 0) {
      throw new IOException(words + " exited with " + status);
    }
    String text = Files.readString(output, StandardCharsets.ISO_8859_1);
    return new Run(seconds, Long.parseLong(Files.readString(memory).strip()) >> 10, text);
  }

  Run run(Object... words) throws IOException, InterruptedException {
    return run(List.of(words), List.of());
  }

  /** Starts a command under a tool, and leaves its output to the caller. */
  Process start(List<?> tool, List<?> command) throws IOException {
    return new ProcessBuilder(
            Stream.concat(tool.stream(), command.stream()).map(String::valueOf).toList())
        .directory(scratch.toFile())
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  Path copal() {
    return root.resolve("copal");
  }

  Path trace() {
    return scratch.resolve("trace");
  }

  /** Records into {@link #trace}. */
  Run record(List<String> command, String... options) throws IOException, InterruptedException {
    delete(trace());
    List<Object> recording = new ArrayList<>(List.of(copal(), "record", "-o", trace(), "--"));
    recording.addAll(2, List.of(options));
    return run(recording, command);
  }

  Run memcheck(List<String> command) throws IOException, InterruptedException {
    return run(List.of("valgrind", "-q", "--log-file=/dev/null"), command);
  }

  long instructions() {
    return Trace.open(trace()).instructions();
  }

  double bytesPerInstruction() throws IOException {
    try (Stream<Path> files = Files.walk(trace())) {
      long bytes =
          files.filter(Files::isRegularFile).mapToLong(file -> file.toFile().length()).sum();
      return (double) bytes / instructions();
    }
  }

  static double secondsSince(long nanoTime) {
    return (System.nanoTime() - nanoTime) / 1e9;
  }

  static void heading(String... columns) {
    System.out.println("\n| " + String.join(" | ", columns) + " |");
    System.out.println("|---".repeat(columns.length) + "|");
  }

  static void row(Object... cells) {
    for (Object cell : cells) {
      String format = cell instanceof Double value ? (value < 1 ? "%.3f" : "%.2f") : "%s";
      System.out.print("| " + String.format(Locale.ROOT, format, cell) + " ");
    }
    System.out.println("|");
  }

  static void delete(Path directory) throws IOException {
    if (Files.exists(directory)) {
      try (Stream<Path> tree = Files.walk(directory)) {
        for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(path);
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    delete(scratch);
  }
}
