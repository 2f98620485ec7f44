package dev.copal.system.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Scratch;
import dev.copal.viewer.Viewer;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;

/** A test class with a browser. After each test, the page must have met no error. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class InBrowser {
  static final String CURRENT_LINE = "#code .line.current .text";
  static final String DETAIL_ROWS = "#details .pager tbody tr";

  Browser page;
  private final Path bookmarks = Scratch.directory("bookmarks");
  private final List<Viewer> viewers = new ArrayList<>();

  @BeforeAll
  void startBrowser() throws IOException {
    page = new Browser();
  }

  @AfterAll
  void stopAll() throws SQLException {
    if (page != null) {
      page.close();
    }
    while (!viewers.isEmpty()) {
      viewers.removeLast().close();
    }
  }

  @AfterEach
  void nothingWentWrong() {
    assertThat(page.texts(".status .error")).isEmpty();
    assertThat(page.complaints()).isEmpty();
  }

  /** Serves a trace until the class is done, and gives its page's address. */
  URI serve(Path trace) throws IOException, SQLException {
    viewers.add(Viewer.start(Traces.open(trace), 0, bookmarks));
    return viewers.getLast().address();
  }

  void assertAt(String line) {
    assertThat(page.text(CURRENT_LINE)).contains(line);
  }

  /** Goes to the first listed execution of a line of the file that is shown. */
  void goToLine(String text) {
    page.click("#code .line .text", text);
    page.click(DETAIL_ROWS + " .time", "");
  }
}
