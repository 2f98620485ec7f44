package dev.copal.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.symbols.elf.DebugFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Runs the compilers, and the programs whose answers ours are compared with. */
final class Tools {
  /** Below the module's build directory, and emptied for each run. */
  static final Path WORK = workDirectory();

  private Tools() {}

  private static Path workDirectory() {
    try {
      Path directory = Files.createDirectories(Path.of("target/samples"));
      try (Stream<Path> old = Files.walk(directory)) {
        for (Path path : old.toList().reversed()) {
          Files.delete(path);
        }
      }
      return Files.createDirectory(directory).toRealPath();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void require(boolean present, String what) {
    if ("true".equals(System.getenv("CI"))) {
      assertThat(present).as("%s is installed", what).isTrue();
    }
    org.junit.jupiter.api.Assumptions.assumeTrue(present, what + " is not installed");
  }

  static ProcessBuilder command(List<String> words) {
    String tool = words.getFirst();
    require(
        Arrays.stream(System.getenv("PATH").split(":", -1))
            .anyMatch(directory -> Files.isExecutable(Path.of(directory, tool))),
        tool);
    var builder =
        new ProcessBuilder(Stream.concat(Stream.of("timeout", "120"), words.stream()).toList());
    builder.environment().put("GOCACHE", WORK.resolveSibling("go-cache").toString());
    builder.environment().put("LC_ALL", "C.UTF-8");
    builder.environment().remove("DEBUGINFOD_URLS");
    return builder.directory(WORK.toFile());
  }

  /** The command is split at spaces. Paths in it are relative to {@link #WORK}. */
  static List<String> run(String command) {
    return run(command, List.of());
  }

  static List<String> run(String command, List<String> input) {
    try {
      Path in = Files.write(Files.createTempFile(WORK, "in", ""), input);
      Path errors = Files.createTempFile(WORK, "errors", "");
      Process process =
          command(List.of(command.split(" +", -1)))
              .redirectInput(in.toFile())
              .redirectError(errors.toFile())
              .start();
      String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      assertThat(process.waitFor()).as("%s: %s", command, Files.readString(errors)).isZero();
      Files.delete(in);
      Files.delete(errors);
      return output.lines().toList();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** Copies a resource into {@link #WORK}. */
  static Path resource(String name) {
    Path copy = WORK.resolve(name);
    try (InputStream in = Tools.class.getResourceAsStream(name)) {
      return Files.exists(copy) ? copy : Files.write(copy, in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static MemorySegment contents(Path file) {
    try {
      return MemorySegment.ofArray(Files.readAllBytes(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static ObjectFile open(Path file) {
    MemorySegment contents = contents(file);
    DebugFiles found = DebugFiles.find(file, contents);
    return ObjectFile.open(
        contents,
        found.debug().map(Tools::contents).orElse(null),
        found.supplementary().map(Tools::contents).orElse(null));
  }

  static Path libc() {
    Path libc = Path.of(run("gcc -print-file-name=libc.so.6").getFirst()).normalize();
    require(DebugFiles.find(libc, contents(libc)).debug().isPresent(), "libc6-dbg");
    return libc;
  }

  static long hex(String digits) {
    return Long.parseUnsignedLong(digits, 16);
  }
}
