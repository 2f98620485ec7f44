package dev.copal.cli;

import dev.copal.base.ByteString;
import dev.copal.dbt.Launch;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The state that the user's command had before the launcher and the JVM changed it. The launcher
 * notes it in system properties; started without the launcher, a guest gets the JVM's environment.
 */
public final class Caller {
  private static final String ENVIRONMENT_FILE = System.getProperty("copal.caller.environment", "");
  private static final String USUAL_OPEN_FILE_LIMIT = "1024";

  private static @Nullable List<ByteString> environment;

  private Caller() {}

  /** Takes in the launcher's copy of the environment and removes it, since it may hold secrets. */
  static void remember() {
    if (!ENVIRONMENT_FILE.isEmpty()) {
      try {
        environment = strings(ENVIRONMENT_FILE);
      } catch (IOException _) {
        // A command that needs it reads it again, and reports that.
      }
      Path.of(ENVIRONMENT_FILE).toFile().delete();
    }
  }

  /** A program for the user, in their environment: without the locale and PATH made for Java. */
  public static ProcessBuilder command(List<String> command) throws IOException {
    Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding"));
    Map<String, String> wanted = new HashMap<>();
    for (ByteString variable : environment()) {
      String[] parts = new String(variable.toArray(), charset).split("=", 2);
      if (parts.length == 2) {
        wanted.putIfAbsent(parts[0], parts[1]);
      }
    }
    // A variable that is left alone keeps its bytes, even those that are not text.
    ProcessBuilder builder = new ProcessBuilder(command);
    Map<String, String> given = builder.environment();
    given.keySet().removeIf(name -> !wanted.containsKey(name));
    given.forEach(wanted::remove);
    given.putAll(wanted);
    return builder;
  }

  /** How to launch the command that makes up the last arguments of our own. */
  public static Launch launch(int argumentCount, boolean randomiseAddresses) throws IOException {
    // Java's own arguments are decoded, which loses any bytes that are not text.
    List<ByteString> ours = strings("/proc/self/cmdline");
    String limit = System.getProperty("copal.caller.files", USUAL_OPEN_FILE_LIMIT);
    return new Launch(
        ours.subList(ours.size() - argumentCount, ours.size()),
        environment(),
        descriptors(),
        signals("copal.caller.blocked"),
        signals("copal.caller.ignored"),
        limit.equals("unlimited") ? -1 : Long.parseLong(limit),
        randomiseAddresses);
  }

  private static List<ByteString> environment() throws IOException {
    return environment != null
        ? environment
        : strings(ENVIRONMENT_FILE.isEmpty() ? "/proc/self/environ" : ENVIRONMENT_FILE);
  }

  private static Set<Integer> descriptors() {
    return Arrays.stream(System.getProperty("copal.caller.descriptors", "0,1,2").split(","))
        .filter(number -> !number.isEmpty())
        .map(Integer::valueOf)
        .collect(Collectors.toSet());
  }

  private static long signals(String property) {
    return Long.parseUnsignedLong(System.getProperty(property, "0"), 16);
  }

  /** The strings in a file, each of which ends in a zero. */
  private static List<ByteString> strings(String file) throws IOException {
    return ByteString.of(Files.readAllBytes(Path.of(file))).split(0);
  }
}
