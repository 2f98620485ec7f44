package dev.copal.system.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Scratch;
import dev.copal.viewer.Viewer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.openqa.selenium.Keys;

/** One walk through the page in Firefox. The other tests of the page use Chromium. */
@Tag("slow")
@Timeout(300)
class FirefoxTest {
  @Test
  void walksTheSampleFromTheCrashToTheFree() throws Exception {
    try (Firefox page = new Firefox();
        Viewer viewer =
            Viewer.start(
                Traces.open(Traces.of(Copal.ROOT.resolve("samples/use-after-free/sessions.c"))),
                0,
                Scratch.directory("bookmarks"))) {
      page.open(viewer.address());
      assertThat(page.text(InBrowser.CURRENT_LINE)).contains("session->payer->cents");
      page.click("#locals .name", "session");
      assertThat(page.text("#details .origin")).contains("mov rax, [recent]");
      page.click("#details .card.bad .link", "freed by log_out");
      assertThat(page.text(InBrowser.CURRENT_LINE)).contains("free(session);");

      page.press("/serve" + Keys.ENTER);
      assertThat(page.text("#details .arguments")).startsWith("user=\"ada\"|user=\"grace\"");
      page.click(InBrowser.DETAIL_ROWS + " .time", "");
      page.press("n");
      assertThat(page.text(InBrowser.CURRENT_LINE)).contains("session = find(user);");

      page.click("#dock .tabs button", "Findings");
      assertThat(page.text("#findings th")).contains("use-after-free");
      page.click("#dock .tabs button", "SQL");
      page.press("SELECT 6 * 7");
      page.click("#sql button", "Run");
      assertThat(page.text("#sql td")).isEqualTo("42");
      assertThat(page.text(".status .error")).isEmpty();
      assertThat(page.complaints()).isEmpty();
    }
  }
}
