package dev.copal.system.support;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs the real launcher, {@code ./copal}. Maven builds it before these tests. */
public final class Copal {
  public static final Path ROOT = Path.of(System.getProperty("copal.root", "..")).toAbsolutePath();

  private Copal() {}

  /** Runs a command with no input, in a new, empty directory. */
  public static Outcome run(Object... arguments) {
    return Outcome.of(command(arguments), "");
  }

  /** Adds a JVM flag to those that Maven gives every command. */
  public static void addJavaOption(ProcessBuilder command, String option) {
    command.environment().merge("COPAL_JAVA_OPTS", option, (usual, more) -> usual + " " + more);
  }

  /** For tests that set the environment, the directory or the input: see {@link Outcome#of}. */
  public static ProcessBuilder command(Object... arguments) {
    List<String> command = new ArrayList<>(List.of(ROOT.resolve("copal").toString()));
    for (Object argument : arguments) {
      command.add(argument.toString());
    }
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("COPAL_NO_BUILD", "1");
    return builder.directory(Scratch.directory("cwd").toFile());
  }
}
