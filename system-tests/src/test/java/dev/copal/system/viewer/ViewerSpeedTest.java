package dev.copal.system.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Prints how long the page takes on the trace {@code -Dviewer.trace}. It asserts no times. */
@EnabledIfSystemProperty(named = "viewer.trace", matches = ".+")
class ViewerSpeedTest {
  private static final int ROUNDS = Integer.getInteger("viewer.rounds", 10);

  /** In milliseconds, until the panes had their answers, and until the timeline had too. */
  private record Click(long panes, long all) {}

  @Test
  void measure() throws IOException {
    Path trace = Copal.ROOT.resolve(System.getProperty("viewer.trace"));
    String script = Files.readString(Guests.RESOURCES.resolve("view/stopwatch.js"));
    // The launcher prepares its caches now, and not while it is timed.
    assertThat(Outcome.of(asUsersRunIt("info", trace), "").status()).isZero();
    try (Browser page = new Browser()) {
      long launched = System.currentTimeMillis();
      Process server =
          asUsersRunIt("view", trace, "--no-open").redirectError(Redirect.INHERIT).start();
      try {
        String address = server.inputReader().readLine();
        assertThat(address).as("the address").isNotNull();
        System.out.printf(
            "ms since the command:%n%-16s%8d%n", "address", System.currentTimeMillis() - launched);
        page.load(URI.create(address));
        for (Object stage : (List<?>) page.run(script + "return opening();", "")) {
          List<?> row = (List<?>) stage;
          System.out.printf("%-16s%8d%n", row.get(0), number(row.get(1)) - launched);
        }
        print(clicks(page, script));
        assertThat(page.complaints()).isEmpty();
      } finally {
        server.destroy();
      }
    }
  }

  /** Without the JVM flags that Maven gives to other tests. */
  private static ProcessBuilder asUsersRunIt(Object... arguments) {
    ProcessBuilder command = Copal.command(arguments);
    command.environment().remove("COPAL_JAVA_OPTS");
    return command;
  }

  private static Map<String, List<Click>> clicks(Browser page, String script) {
    Random random = new Random(Long.getLong("viewer.seed", 1));
    Map<String, List<Click>> kinds = new LinkedHashMap<>();
    for (int round = 0; round < ROUNDS; round++) {
      for (Object click :
          (List<?>) page.run(script + "return round(given);", random.nextDouble())) {
        List<?> row = (List<?>) click;
        kinds
            .computeIfAbsent(row.get(0).toString(), _ -> new ArrayList<>())
            .add(new Click(number(row.get(1)), number(row.get(2))));
      }
    }
    return kinds;
  }

  private static void print(Map<String, List<Click>> kinds) {
    System.out.printf("%n%-24s%16s%16s%n", "", "ms to the panes", "with timeline");
    String row = "%-16s%8s%8s%8s%8s%8s%n";
    System.out.printf(row, "click", "count", "median", "worst", "median", "worst");
    kinds.forEach(
        (kind, clicks) -> {
          List<Long> panes = clicks.stream().map(Click::panes).sorted().toList();
          List<Long> all = clicks.stream().map(Click::all).sorted().toList();
          int middle = clicks.size() / 2;
          System.out.printf(
              row,
              kind,
              clicks.size(),
              panes.get(middle),
              panes.getLast(),
              all.get(middle),
              all.getLast());
        });
  }

  private static long number(Object value) {
    return ((Number) value).longValue();
  }
}
