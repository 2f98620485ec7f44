package dev.copal.system.gdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.debugger.gdb.GdbServer;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Runs real gdb on a script with a command on each line. After {@code =>}, a line has patterns,
 * separated by {@code &&}, that the command's output must contain, or after {@code !} must not.
 */
final class Gdb {
  private static final String MARK = "<<next>>";

  /** The C library's debug information would take most of the time. */
  static final List<String> SETTINGS =
      List.of(
          "-nx", "-batch",
          "-iex", "set debug-file-directory /nonexistent",
          "-iex", "set debuginfod enabled off",
          "-iex", "set breakpoint pending on",
          "-iex", "set remotetimeout 300",
          "-iex", "set print thread-events off");

  private Gdb() {}

  static List<String> replay(Subject subject, String script) throws Exception {
    return replay(subject.server(null, null), script);
  }

  /** What each command printed. */
  static List<String> replay(GdbServer server, String script) throws Exception {
    Path commands = server.prepare(Scratch.directory("gdb"));
    return serving(
        server,
        address ->
            run(List.of("-ix", commands.toString(), "-ex", "target remote " + address), script));
  }

  /** Serves the one client that a function starts, given the address. */
  static <T> T serving(GdbServer server, Function<String, T> client) throws Exception {
    try (ServerSocketChannel listener = ServerSocketChannel.open()) {
      listener.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
      FutureTask<Boolean> served =
          new FutureTask<>(
              () -> {
                server.serve(listener);
                return true;
              });
      Thread.ofPlatform().daemon().start(served);
      T outputs = client.apply("127.0.0.1:" + listener.socket().getLocalPort());
      served.get(1, TimeUnit.MINUTES);
      return outputs;
    }
  }

  static List<String> live(Subject subject, String script, String... options) {
    List<String> start = new ArrayList<>(List.of(options));
    start.addAll(List.of("-ex", "starti " + String.join(" ", subject.arguments())));
    start.add(Guests.executable(subject.source()).toString());
    return run(start, script);
  }

  static List<String> run(List<String> start, String script) {
    List<String> command =
        new ArrayList<>(List.of("sh", "-c", "exec \"$@\" 2>&1", "sh", Tools.require("gdb")));
    command.addAll(start);
    command.addAll(arguments(script));
    return checked(script, Outcome.of(command).out());
  }

  static void assertSame(String script, List<String> replayed, List<String> live) {
    List<String> lines = script.lines().toList();
    for (int i = 0; i < lines.size(); i++) {
      assertThat(comparable(replayed.get(i)))
          .as("line %d: %s", i + 1, lines.get(i))
          .isEqualTo(comparable(live.get(i)));
    }
  }

  /** The environment moves the stack, and some hosts cannot turn randomisation off. */
  private static String comparable(String output) {
    return output
        .replaceAll(
            "(?m)^(Reading .* from remote target|\\[Thread debugging|Using host libthread_db).*\n",
            "")
        .replace("target:", "")
        .replaceAll("0x(0000)?[57]\\p{XDigit}{11}\\b", "ADDRESS");
  }

  static List<String> arguments(String script) {
    List<String> arguments = new ArrayList<>(SETTINGS);
    for (String line : script.lines().toList()) {
      arguments.addAll(List.of("-ex", "echo " + MARK, "-ex", line.split(" +=> ", 2)[0]));
    }
    arguments.addAll(List.of("-ex", "echo " + MARK));
    return arguments;
  }

  static List<String> checked(String script, String printed) {
    List<String> lines = script.lines().toList();
    List<String> outputs = List.of(printed.split(MARK, -1));
    assertThat(printed).doesNotContain("internal-error");
    assertThat(outputs).as(printed).hasSize(lines.size() + 2);
    for (int i = 0; i < lines.size(); i++) {
      String[] parts = lines.get(i).split(" +=> ", 2);
      for (String pattern : parts.length == 1 ? new String[0] : parts[1].split(" && ", -1)) {
        var output = assertThat(outputs.get(i + 1)).as("line %d: %s", i + 1, lines.get(i));
        if (pattern.startsWith("!")) {
          output.doesNotContainPattern(pattern.substring(1));
        } else {
          output.containsPattern("(?s)" + pattern);
        }
      }
    }
    return outputs.subList(1, outputs.size() - 1);
  }
}
