package dev.copal.system.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The page in Chromium, as a user clicks through it. */
@Tag("slow")
class PageTest extends InBrowser {
  private static final Path SAMPLE = Copal.ROOT.resolve("samples/use-after-free/sessions.c");

  private static final String OVERFLOWS =
      "const all = document.documentElement; return all.scrollWidth > all.clientWidth ||"
          + " all.scrollHeight > all.clientHeight";

  private static final String NOTE_NUMBERS_DRAWN =
      """
      const pens = CanvasRenderingContext2D.prototype, write = pens.fillText;
      window.numbersDrawn = [];
      pens.fillText = function (text, ...place) {
        const number = /^-?(\\d+|0x\\w+)$/.test(text);
        if (number && this.canvas.closest('.plot')) numbersDrawn.push(parseInt(text));
        write.call(this, text, ...place);
      };
      """;

  private URI sample;
  private URI jobs;

  @BeforeAll
  void start() throws IOException, SQLException {
    sample = serve(Traces.of(SAMPLE));
    jobs = serve(Traces.jobs());
  }

  private void assertStep(CharSequence key, String line) {
    page.press(key);
    assertAt(line);
  }

  @Test
  void aGlobalNamesItsProcessAndLeadsToTheOtherCopies() throws Exception {
    page.open(serve(Traces.of(Guests.RESOURCES.resolve("sql/ledger.c"))));
    page.press("/balance" + Keys.ENTER);
    assertThat(page.texts(DETAIL_ROWS)).hasSize(10);
    String child = page.text("#details .copies .link");
    assertThat(page.text("#details .summary")).contains("of process").doesNotContain(child);
    page.click("#details .copies .link", child);
    assertThat(page.text("#details .summary")).contains("of " + child);
    assertThat(page.texts(DETAIL_ROWS)).singleElement().asString().contains("-1");
  }

  @Test
  void walksTheSampleFromTheCrashToTheFree() {
    page.open(sample);
    assertThat(page.run(OVERFLOWS, "")).as("the page overflows").isEqualTo(false);
    assertThat(page.text("#code .banner")).contains("SIGSEGV at address");
    assertAt("session->payer->cents");
    page.run(NOTE_NUMBERS_DRAWN, "");
    page.click("#locals .name", "number");
    assertThat(page.run("return numbersDrawn.some((n) => n !== 0 && n % 2 ** 32 === 0)", ""))
        .as("the plot of a wild value has a scale, in round hex")
        .isEqualTo(true);
    page.click("#locals .name", "session");
    page.click("#details .card.bad .link", "freed by log_out");
    assertAt("free(session);");

    String wild = page.texts("#output .printed").get(3);
    page.click("#output .printed", wild);
    assertAt("printf(\"%s: request");
    assertThat(page.text("#locals")).contains("\"grace\"", wild.replace("grace: request ", ""));
    assertThat(page.text("#code .line.current .count")).isEqualTo("4");

    page.click("#locals .name", "session");
    assertThat(page.text("#details .card.bad")).contains("a freed 48-byte block");
    assertThat(page.text("#details .origin")).contains("mov rax, [recent]");
    assertThat(page.texts(DETAIL_ROWS)).singleElement().asString().contains("serve");
    URI link = page.address();
    page.click("#details .card .link", "freed by log_out");
    assertAt("free(session);");
    assertThat(page.text("#stack")).containsSubsequence("free", "log_out", "main");

    page.back();
    assertAt("printf(\"%s: request");
    page.open(link);
    assertAt("printf(\"%s: request");
    assertThat(page.texts("#details .card.bad")).hasSize(1);

    page.click("#code .note .link", "serve");
    assertThat(page.texts("#details .arguments"))
        .containsExactly("user=\"ada\"", "user=\"grace\"", "user=\"grace\"", "user=\"grace\"");
    page.click("#code .line .text", "return recent;");
    assertThat(page.texts(DETAIL_ROWS)).isNotEmpty().allMatch(row -> row.endsWith("find"));
    page.click("#code .line .text", "++session->requests");
    assertThat(page.texts(DETAIL_ROWS)).hasSize(4);

    page.click(DETAIL_ROWS + " .time", "");
    assertStep("n", "printf(\"%s: request");
    assertThat(page.texts("#locals .changed")).containsExactly("1");
    assertThat(page.texts("#memory .changed")).contains("01");
    assertThat(page.texts("#registers .changed")).contains("1");
    assertStep("f", "serve(\"grace\");");
    assertStep(Keys.ARROW_LEFT, "serve(\"ada\");");
    assertStep("s", "session = find(user);");
    assertStep("F", "serve(\"ada\");");
    page.press("aI");
    assertAt("mov     rdi, rax");
    assertStep("i", "call    serve");
  }

  @Test
  void showsTheCrashWhileTheCallsAreStillBeingFound() throws IOException {
    page.runBeforeEachPage(Files.readString(Guests.RESOURCES.resolve("view/held-stacks.js")));
    page.load(sample.resolve("?held"));
    page.await(CURRENT_LINE);
    page.await("#registers tr");
    assertAt("session->payer->cents");
    assertThat(page.texts("#stack tr")).singleElement().asString().contains("serve");

    page.run("releaseStacks()", "");
    page.settle();
    assertAt("session->payer->cents");
    assertThat(page.text("#stack")).containsSubsequence("serve", "main");
    assertThat(page.texts("#locals .name")).contains("session");
  }

  /** One test, because loading the page costs more than all the clicks of a part. */
  @Test
  void worksOnATraceOfManySegmentsAndThreads() throws IOException {
    page.open(jobs);
    walksToTheFreeAndShowsMarkupAsText();
    pagesThroughLists();
    stepsOverALoopOnOneLine();
    followsACallThatAChildInherited();
    runsSqlAndFollowsRegisters();
    leavesOutLongTemplateArguments();
    labelsLowLanesByName();
    bringsTheCallsBackWhenTheChosenRowsAreEmpty();
    staysInTheProcessOfThePageMap();
  }

  private Object withTimelineParts(String script) throws IOException {
    Object result =
        page.run(Files.readString(Guests.RESOURCES.resolve("view/timeline-parts.js")) + script, "");
    page.settle();
    return result;
  }

  private void labelsLowLanesByName() throws IOException {
    assertThat(page.text("#stack .note")).matches("thread \\d+ jobs");
    assertThat(
            withTimelineParts(
                """
                new Lanes().draw(scene, { top: 0, height: 12 }, run.threads[1].tid);
                return written.join();
                """))
        .asString()
        .matches("└ \\d+ jobs");
  }

  private void bringsTheCallsBackWhenTheChosenRowsAreEmpty() throws IOException {
    assertThat(
            withTimelineParts(
                """
                const flame = Object.assign(new Flame(), { top: 40, follows: false });
                const draw = () => flame.draw(scene, { top: 0, height: 200 }, moment.value);
                draw();
                await asking((ask) => flame.load(ask, scene, moment.value, draw));
                return written.join();
                """))
        .asString()
        .contains("main");
  }

  private void staysInTheProcessOfThePageMap() throws IOException {
    String parent = page.text("#stack .note");
    withTimelineParts(
        """
        const [parent, child] = new Set(run.threads.map((thread) => thread.pid));
        const heat = new HeatMap();
        await asking(async (ask) => {
          const turns = await ask('turns', { ...whole, step: 1 });
          const time = turns.find((turn) => turn.tid === child).last_time;
          const cell = { band: 0, low: 4096, high: 4096, accesses: 1, writes: 0, first_time: time, last_time: time };
          await heat.load(async (name) => (name === 'mappings' ? [] : [cell]), scene, parent);
          heat.draw(scene, { top: 0, height: 56 });
          scene.targetAt(scene.x(time), 20).click();
        });
        """);
    assertThat(page.address().getFragment()).contains("memory=0x1000");
    assertThat(page.text("#stack .note")).isEqualTo(parent);
  }

  private void leavesOutLongTemplateArguments() {
    Map.of(
            "std::vector<int, std::allocator<int> >::operator[]", "std::vector<…>::operator[]",
            "std::max<int>", "std::max<int>",
            "std::operator<< <std::char_traits<char> >", "std::operator<< <…>",
            "box<std::pair<int, long> >::operator->", "box<…>::operator->",
            "<alloc::vec::Vec<T,A> as Drop>::drop", "<alloc::vec::Vec<T,A> as Drop>::drop",
            "unclosed<std::pair<int, long>::first", "unclosed<std::pair<int, long>::first")
        .forEach(
            (name, shown) ->
                assertThat(page.run("return (await import('./core/format.js')).brief(given)", name))
                    .isEqualTo(shown));
  }

  private void stepsOverALoopOnOneLine() {
    page.press("/spin" + Keys.ENTER);
    page.click(DETAIL_ROWS + " .time", "");
    assertStep("n", "// before the loop");
    assertStep("n", "for (int i");
    String start = page.address().getFragment().replaceAll("&.*", "");
    assertStep("n", "// after the loop");
    assertThat(page.text("#locals")).contains("sum400");
    assertStep("N", "for (int i");
    assertThat(page.address().getFragment()).startsWith(start + "&");
    assertStep("s", "__atomic_fetch_add(&total");
    page.press("u");
    assertThat(page.text("#locals")).contains("i390");
  }

  private void followsACallThatAChildInherited() {
    page.click("#code .line .text", "child = 1;");
    page.click(DETAIL_ROWS + " .time", "");
    page.run(NOTE_NUMBERS_DRAWN, "");
    page.click("#locals .name", "level");
    assertThat(page.run("return Math.min(...numbersDrawn) >= 0 && numbersDrawn.length > 0", ""))
        .as("an unsigned value is plotted above zero")
        .isEqualTo(true);
    assertThat(page.texts(DETAIL_ROWS)).singleElement().asString().contains("250detach");
    assertStep("f", "// detached");
  }

  private void walksToTheFreeAndShowsMarkupAsText() {
    assertThat(page.text("#code .banner")).contains("SIGSEGV at address");
    assertAt("// crashes");
    page.click("#locals .name", "job");
    page.click("#details button", "Find its heap block");
    page.click("#details .card.bad .link", "freed by cancel");
    assertAt("// freed");
    assertStep("c", "// crashes");

    assertThat(page.texts("#output .printed"))
        .containsExactly("<img src=x onerror=alert(1)>\\x1b[2J");
    assertThat(page.text("#locals")).contains("\"<b>bold</b>\"");
    page.click("#locals tr:last-child .link", "0x");
    assertThat(page.text("#memory .string").replace("\n", "")).contains("<b>bold</b>");
    assertThat(page.texts("main img, main b")).isEmpty();

    String before = page.background();
    page.press("t");
    assertThat(page.background()).isNotEqualTo(before);
    // The top row of calls, under the ruler and three lanes.
    page.clickTimeline(600, 28 + 3 * 18 + 8);
    assertThat(page.text("#details .note")).startsWith("Calls of ");
  }

  private void pagesThroughLists() {
    page.press("c");
    page.press("/total" + Keys.ENTER);
    String sum = String.valueOf(1500 * 1501);
    assertThat(page.text("#details .headline")).contains(sum);
    assertThat(page.texts("#details .plot canvas")).hasSize(1);
    page.click("#memory tr td.dim", "");
    page.click("#details .facts .link", "read as a double");
    assertThat(page.text("#details .headline")).matches("\\[0x\\w+] = 1.112389e-317.*");

    page.press("/spin" + Keys.ENTER);
    assertThat(page.texts("#details .result")).containsExactly("400");
    page.press("/add" + Keys.ENTER);
    page.click("#details .more button", "Earlier");
    List<String> amounts = page.texts("#details .arguments");
    assertThat(amounts).hasSize(74).endsWith("amount=1500");
    assertThat(page.texts("#details .result")).containsOnly("void");

    page.press("c");
    page.click("#registers .name", "r15");
    assertThat(page.texts("#details .origin .remark strong")).isEmpty();
    page.click("#details .origin button", "Follow it");
    assertThat(page.texts("#details .origin .remark strong")).isNotEmpty();

    page.click("#dock .tabs button", "System calls");
    assertThat(page.text("#syscalls")).contains("wait4");
  }

  private void runsSqlAndFollowsRegisters() {
    page.click("#dock .tabs button", "SQL");
    page.press("SELECT time FROM calls WHERE function = 'cancel'");
    page.click("#sql button", "Run");
    page.click("#sql .time .link", "");
    assertAt("static void cancel");

    page.replace("#sql textarea", "BEGIN; SELECT error('aborts')");
    page.click("#sql button", "Run");
    assertThat(page.texts("#sql .error")).hasSize(1);
    page.replace("#sql textarea", "ROLLBACK; SELECT time FROM calls WHERE function = 'keep'");
    page.click("#sql button", "Run");
    page.click("#sql tbody tr:nth-child(2) .link", "");
    page.press("u");
    page.click("#locals tr", "step-1");
    assertThat(page.text("#details .headline")).startsWith("step = -1");
    assertThat(page.text("#details .origin")).contains("Computed");
    page.click("#details .origin .remark .link", "= ");
    assertThat(page.text("#details .headline")).startsWith("e").contains(" = -2");
    assertThat(page.text(DETAIL_ROWS)).contains("-2scale", "-1scale");
  }
}
