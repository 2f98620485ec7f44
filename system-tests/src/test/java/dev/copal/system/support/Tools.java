package dev.copal.system.support;

import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** Programs that tests need, and that a developer's machine may lack. */
public final class Tools {
  private Tools() {}

  /** The path of a program on PATH. Without it the test is skipped, or fails if CI=true. */
  public static String require(String name) {
    Optional<Path> found =
        Arrays.stream(System.getenv().getOrDefault("PATH", "").split(":", -1))
            .map(directory -> Path.of(directory, name))
            .filter(Files::isExecutable)
            .findFirst();
    if (found.isEmpty() && "true".equals(System.getenv("CI"))) {
      throw new AssertionError(name + " is not installed: add it to .ci/run");
    }
    return found.map(Path::toString).orElseGet(() -> abort(name + " is not installed"));
  }

  /** Likewise for a library, which is given as the flag that asks a compiler for it. */
  public static void requireLibrary(String compiler, String flag) {
    boolean links =
        Outcome.of(
                    new ProcessBuilder(
                        require(compiler), flag, "-x", "c++", "-", "-o", "/dev/null"),
                    "int main() {}")
                .status()
            == 0;
    if (!links && "true".equals(System.getenv("CI"))) {
      throw new AssertionError(compiler + " cannot link with " + flag);
    }
    assumeTrue(links, compiler + " cannot link with " + flag);
  }
}
