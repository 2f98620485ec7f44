package dev.copal.system.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Scratch;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The page on traces that start in mid-run. */
@Tag("slow")
class WindowPageTest extends InBrowser {
  private final Path traces = Scratch.directory("window-page");

  @Test
  void aCallsWindowHasTheFramesFromBeforeIt() throws Exception {
    Path program = Guests.compile(Guests.RESOURCES.resolve("windows/requests.c"), "-O0");
    Copal.run("record", "-o", traces.resolve("few"), "--each", "few", "--windows", 2, program);
    page.open(serve(traces.resolve("few.2")));
    assertAt("long few(long n)");
    assertThat(page.text("#stack")).containsSubsequence("few", "main");
    assertThat(page.text("#locals")).contains("n2");
    page.click("#stack td", "main");
    assertThat(page.text("#locals")).contains("i2", "sum1");
  }

  @Test
  void aProcessThatNeverRanShowsWhereItWaits() throws Exception {
    Path trace = traces.resolve("idle");
    Process guest = new ProcessBuilder(Guests.executable("windows/idle.c").toString()).start();
    try {
      assertThat(guest.inputReader().readLine()).isEqualTo("ready");
      Copal.run("attach", guest.pid(), "-o", trace, "--seconds", 0.1).succeeded();
    } finally {
      guest.destroyForcibly();
    }
    page.open(serve(trace));
    assertThat(page.text("#stack")).containsSubsequence("poll", "main");
    page.click("#stack td", "main");
    assertAt("poll(&input");
    assertThat(page.text("#locals")).contains("input");
  }
}
