package dev.copal.system.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Compiles the C, C++ and assembly programs under {@code system-tests/src/test/resources}. Line 1
 * of each is {@code // build:} and any flags, which follow {@code -O1 -g -pthread} and so can
 * override them.
 */
public final class Guests {
  public static final Path RESOURCES = Copal.ROOT.resolve("system-tests/src/test/resources");
  private static final String FLAGS_LINE = "// build:";
  private static final Once<Path> COMPILED = new Once<>();

  private Guests() {}

  /** The executable of a source such as {@code guests/red_zone.c}, compiled once per JVM. */
  public static Path executable(String resource) {
    return COMPILED.get(resource, () -> compile(RESOURCES.resolve(resource)));
  }

  /** Compiles any source file into a new directory, under its name without the extension. */
  public static Path compile(Path source, String... moreFlags) {
    String name = source.getFileName().toString().replaceFirst("\\.\\w+$", "");
    Path executable = Scratch.directory(name).resolve(name);
    List<String> command = new ArrayList<>(List.of(Tools.require("gcc"), "-O1", "-g", "-pthread"));
    command.addAll(List.of("-o", executable.toString(), source.toString()));
    command.addAll(flagsOf(source));
    command.addAll(List.of(moreFlags));
    Outcome.of(command).succeeded();
    return executable;
  }

  /** What a guest gives when it is recorded. The recorder refuses rseq, as an old kernel would. */
  public static Outcome whenRecorded(String resource, Outcome natively) {
    return resource.equals("guests/rseq_abort.c") ? new Outcome(0, "skipped\n", "") : natively;
  }

  /** Has one of the scripts in {@code programs} build what it runs. Returns where that is. */
  public static String prepare(Path script) throws IOException {
    Stream.of(Files.readAllLines(script).get(1).split(" ", -1)).skip(2).forEach(Tools::require);
    String built = Scratch.directory("built").toString();
    Outcome.of(List.of(script.toString(), built, "prepare")).succeeded();
    return built;
  }

  private static List<String> flagsOf(Path source) {
    try {
      String first = Files.readAllLines(source).getFirst();
      String flags = first.startsWith(FLAGS_LINE) ? first.substring(FLAGS_LINE.length()) : "";
      return Arrays.stream(flags.split(" ", -1)).filter(flag -> !flag.isEmpty()).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
