package dev.copal.system.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Findings, output, system calls and what a reload keeps, on a small screen. */
@Tag("slow")
class DockPageTest extends InBrowser {
  @BeforeAll
  void shrink() {
    page.resize(1280, 720);
  }

  @Test
  void aDanglingPointerAndTheFindingsLeadToTheFree() throws Exception {
    page.open(serve(Traces.of(Guests.RESOURCES.resolve("why/cases/block_allocated_again.c"))));
    page.click("#locals tr[data-name=s] .twist", "");
    page.click("#locals .name", "acct");
    assertThat(page.text("#details .card.bad"))
        .containsSubsequence(
            "a freed 24-byte block",
            "allocated by open_account",
            "freed by close_account",
            "allocated again by main");
    page.press("u");
    page.click("#locals .name", "note");
    assertThat(page.text("#details .card"))
        .contains("allocated by main", "never freed")
        .doesNotContain("allocated again");

    page.click("#dock .tabs button", "Findings");
    assertThat(page.texts("#findings th"))
        .startsWith("How it ended", "Cause")
        .anyMatch(heading -> heading.contains("use-after-free"));
    page.click("#findings tbody:nth-child(2) .remark", "");
    assertAt("// CAUSE");

    String cause = timeShown();
    page.press("c");
    Number fromMiddle =
        (Number)
            page.run(
                """
                const { from, to } = (await import('./timeline/range.js')).range();
                const { GUTTER } = await import('./timeline/scene.js');
                return Math.round(GUTTER + ((given - from) / (to - from)) * (innerWidth - GUTTER) - innerWidth / 2);
                """,
                cause);
    page.clickTimeline(fromMiddle.intValue() - 2, 23);
    assertThat(page.texts("#findings tr.current")).as("a mark leads to its event").isNotEmpty();
    assertAt("// CAUSE");
  }

  @Test
  void aPanicIsTheCrash() throws Exception {
    Path program = Scratch.directory("panic").resolve("panics");
    Path source = Guests.RESOURCES.resolve("why/cases/panic_before_edition_2021.rs");
    Outcome built =
        Outcome.of(
            List.of(Tools.require("rustc"), "-g", "-o", program.toString(), source.toString()));
    assertThat(built.status()).as(built.err()).isZero();
    page.open(serve(Traces.ofProgram(program)));
    assertThat(page.text("#outcome .bad")).isEqualTo("panic");
    assertThat(page.text("#code .banner")).contains("no arguments");
    assertAt("// CAUSE");
    page.press("/main");
    assertThat(page.texts("#search td.wide"))
        .startsWith("main")
        .element(1)
        .asString()
        .endsWith("::main");
  }

  @Test
  void showsTheSourceThatRanAndWhatTheTerminalShowed() throws Exception {
    Path source = Scratch.directory("edited").resolve("printed.c");
    Files.copy(Guests.RESOURCES.resolve("files/what_was_printed.c"), source);
    Path trace = Traces.of(source);
    Files.writeString(source, "// edited\n".repeat(30));
    page.open(serve(trace));
    assertAt("int main(void)");
    assertThat(page.texts("#output .printed")).containsExactly("one", "two", "three");
    page.enter("#output input", "T");
    assertThat(page.texts("#output .line-number")).containsExactly("2", "3");

    filtersSystemCalls();
    listsFilesAndMarksRealTime();
    keepsABookmarkForALaterCommand(trace);
    keepsTheSetUpAcrossAReload();
  }

  private void filtersSystemCalls() {
    page.click("#dock .tabs button", "System calls");
    page.enter("#syscalls input", "log.txt");
    assertThat(page.texts("#syscalls .decoded"))
        .singleElement()
        .asString()
        .startsWith("openat(AT_FDCWD, \"log.txt\", O_WRONLY|O_CREAT");
    page.enter("#syscalls input", "");
    page.click("#syscalls label", "failed");
    assertThat(page.texts("#syscalls .decoded"))
        .isNotEmpty()
        .allMatch(call -> call.contains("= -1 E"));
    // The filters must not cover a tab.
    page.click("#dock .tabs button", "SQL");
  }

  private void listsFilesAndMarksRealTime() {
    page.click("#search input", "");
    assertThat(page.texts("#search td.wide")).containsExactly("printed.c");
    page.click("#search td.wide", "printed.c");
    assertThat(page.text("#details")).contains("printed.c");

    page.run(
        """
        const draw = CanvasRenderingContext2D.prototype.fillText;
        window.drawn = [];
        CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
          window.drawn.push(text);
          draw.call(this, text, ...rest);
        };
        """,
        "");
    page.click("#timeline button", "clock");
    assertThat(
            String.valueOf(
                page.run(
                    "await new Promise(requestAnimationFrame); return window.drawn.join('|');",
                    "")))
        .containsPattern("\\d\\.\\d{6} s");
  }

  private void keepsABookmarkForALaterCommand(Path trace) throws Exception {
    page.click("#dock .tabs button", "Bookmarks");
    String marked = timeShown();
    page.click("#bookmarks button", "Mark this moment");
    page.enter("#bookmarks input", "<b>here</b>");
    page.open(serve(trace).resolve("#time=1000"));
    page.click("#dock .tabs button", "Bookmarks");
    assertThat(page.run("return document.querySelector('#bookmarks input').value;", ""))
        .isEqualTo("<b>here</b>");
    page.click("#bookmarks span.dim", "printed.c");
    assertThat(timeShown()).isEqualTo(marked);
    page.click("#bookmarks td button", "Remove");
    page.open(page.address());
    assertThat(page.text("#bookmarks .body")).isEqualTo("No moment is marked.");
  }

  private String timeShown() {
    return page.address().getFragment().replaceAll("^time=(\\d+).*", "$1");
  }

  private void keepsTheSetUpAcrossAReload() {
    page.click("#dock .tabs button", "SQL");
    page.press("SELECT\n" + "-- a long query\n".repeat(12) + "6 * 7");
    int before = page.size("#left").width;
    page.drag("main > .splitter", 0, -60, 20);
    page.open(page.address());
    assertThat(page.size("#left").width).isBetween(before - 62, before - 58);
    page.click("#sql button", "Run");
    assertThat(page.texts("#sql td")).containsExactly("42");
    assertThat(page.size("#sql .body").height).as("room for the result").isGreaterThan(90);
  }
}
