package dev.copal.system.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Guests;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;

/** Variables, arguments and plots in the page. */
@Tag("slow")
class ValuesPageTest extends InBrowser {
  private static final String PLOT = "#details .plot .u-over";

  private static String row(String expression) {
    return "#locals tr[data-name='" + expression + "']";
  }

  private long time() {
    return Long.parseLong(page.address().getFragment().replaceAll("^time=(\\d+).*", "$1"));
  }

  @Test
  void variablesOpenAndEachMemberHasItsOwnHistory() throws Exception {
    page.open(serve(Traces.of(Guests.RESOURCES.resolve("view/orders.cc"))));
    page.press("/orders.cc:9" + Keys.ENTER);
    page.await(DETAIL_ROWS);
    page.click(DETAIL_ROWS + " .time", "");
    assertAt("o->price *= 0.5");
    page.hover(CURRENT_LINE, "price");
    page.await("#tooltip:not([hidden])");
    assertThat(page.text("#tooltip")).isEqualTo("o->price = 80double, in discount");

    goToLine("report(nums, name");
    assertThat(page.texts(row("argc") + " button.twist")).isEmpty();
    page.click(row("nums") + " .twist", "");
    page.click(row("stock") + " .twist", "");
    page.click(row("order") + " .twist", "");
    assertThat(page.text(row("nums[2]") + " .value")).isEqualTo("333");
    assertThat(page.text(row("stock[\"pear\"]") + " .value")).isEqualTo("14");

    page.click(row("order->price") + " .name", "");
    assertThat(page.text("#details .headline")).startsWith("order->price = 40 ");
    assertThat(page.text("#details .origin")).contains("discount");
    assertThat(page.texts(DETAIL_ROWS + " td:nth-child(2)")).containsExactly("80", "40");

    page.enter("#locals input", "order->quantity * 2");
    page.enter("#locals input", "missing");
    page.open(page.address());
    assertThat(page.text(row("order->quantity * 2") + " .value")).isEqualTo("24");
    assertThat(page.text(row("missing") + " .value")).contains("no variable named 'missing'");
    assertThat(page.text(row("order->id") + " .value")).isEqualTo("1001");
    page.click(row("missing") + " .unwatch", "");
    assertThat(page.texts(row("missing"))).isEmpty();

    page.enter("#memory input", "&nums[1]");
    assertThat(page.text("#memory .byte.asked")).isEqualTo("de");

    page.click(row("argc") + " .name", "");
    page.press(Keys.END);
    page.click("#details .facts .link", "update to now");
    assertThat(page.text("#details .headline")).isEqualTo("argc");
    assertThat(page.text("#details .card")).isEqualTo("Its life has ended.");
    page.click(DETAIL_ROWS + " .time", "");
    page.press("i");
    page.click("#details .facts .link", "update to now");
    assertThat(page.text("#details .headline")).startsWith("argc = 1 ");
  }

  @Test
  void optimisedCodeShowsTheRightBlockBitsAndTypes() throws Exception {
    page.open(
        serve(Traces.ofProgram(Guests.compile(Guests.RESOURCES.resolve("view/stock.c"), "-O2"))));
    assertThat(page.text("#code .banner").strip())
        .as("the kernel gave no address")
        .isEqualTo("SIGSEGV");
    assertThat(
            page.run(
                """
                const pane = document.querySelector('#code .body'), line = pane.querySelector('.current');
                return line.getBoundingClientRect().bottom <= pane.getBoundingClientRect().top + pane.clientHeight + 1;
                """,
                ""))
        .as("the last line is in view")
        .isEqualTo(true);

    page.click("#locals .name", "item");
    assertThat(page.text("#details .card.bad"))
        .containsSubsequence("allocated by make", "freed by drop", "allocated again by main");

    page.press("/rate" + Keys.ENTER);
    assertThat(page.text("#details .headline")).startsWith("rate = 2.5 ");
    assertThat(page.size(PLOT).width).isGreaterThan(200);

    goToLine("// hidden");
    assertThat(page.texts(row("index") + " .name.dim")).hasSize(1);
    page.click(row("index") + " .name:not(.dim)", "");
    assertThat(page.texts("#locals tr.current .value")).containsExactly("0x0");

    page.press("/shadow" + Keys.ENTER);
    page.click(DETAIL_ROWS + " .time", "");
    page.enter("#memory input", "index");
    assertThat(page.text("#memory .note")).as("a local hides a function").contains("40-byte block");
    page.click(row("index") + " button.twist", "");
    page.click(row("index->kind") + " .name", "");
    assertThat(page.text("#details .headline")).startsWith("index->kind = 5 ");
    page.click(row("index->delta") + " .name", "");
    assertThat(page.text("#details .headline")).startsWith("index->delta = -200 ");
    assertThat(page.texts(DETAIL_ROWS + " td:nth-child(2)")).endsWith("-200");
    assertThat(
            page.run(
                """
                const { address, pid, first_bit: shift, bits: width, size } = (await import('./core/place.js')).place.value.subject;
                const numbers = { pid, shift, width, size, from: 0, to: given, points: 1 };
                for (const name in numbers) numbers[name] = Number(numbers[name]);
                const parameters = { ...numbers, address: BigInt(address), real: false, unsigned: false };
                const watch = { signal: new AbortController().signal, progress() {} };
                const { fetchResult } = await import('./core/api.js');
                const { columns, rows } = await fetchResult('query', { name: 'memory_plot', parameters }, watch);
                return rows[0][columns.indexOf('last')];
                """,
                time()))
        .as("the plot has the field's own bits")
        .hasToString("-200");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-O0", "-O2"})
  void callsHaveTheirOwnArgumentsAndCanBeFiltered(String level) throws Exception {
    page.open(
        serve(
            Traces.ofProgram(Guests.compile(Guests.RESOURCES.resolve("view/arguments.c"), level))));
    page.press("/bump" + Keys.ENTER);
    page.enter("#details .filters input:first-child", "n == 690");
    page.enter("#details .filters input:last-child", "sink");
    assertThat(page.texts("#details .arguments")).containsExactly("n=690");
    assertThat(page.texts("#details .result")).containsExactly("700");
    assertThat(page.texts("#details .probed"))
        .containsExactly(String.valueOf(689 * 690 / 2 + 6890));

    page.press("/fact" + Keys.ENTER);
    page.click(DETAIL_ROWS + ":nth-child(2) .time", "");
    assertThat(page.text(row("n") + " .value")).isEqualTo("4");

    page.click("#code .line .text", "int y = x * 2;");
    page.enter("#details .filters input:first-child", "x % 2 == 1");
    page.enter("#details .filters input:last-child", "x");
    assertThat(page.texts("#details .probed")).containsExactly("5", "3");
  }

  @Test
  void plotsSpreadTheirWritesShowAnOutlierAndZoom() throws Exception {
    page.open(serve(Traces.of(Guests.RESOURCES.resolve("view/plots.c"))));
    goToLine("printf(\"level=");
    page.press("/balance" + Keys.ENTER);
    page.click("#details .more button", "Earlier");
    List<Long> writes =
        page.texts(DETAIL_ROWS + " .time").stream()
            .map(text -> Long.valueOf(text.replace(",", "")))
            .toList();
    // The first of them clears it as the program is loaded, long before the others.
    assertThat(writes).hasSize(11);
    // Redrawn beside a scroll bar, the plot is a little narrower.
    int right = page.size(PLOT).width / 2 - 16;
    int bottom = page.size(PLOT).height / 2 - 4;
    // The mouse moves a little in most clicks.
    page.drag(PLOT, right - 2, right, bottom);
    assertThat(time()).isEqualTo(writes.getLast());
    page.drag(PLOT, 0, 0, -bottom / 2);
    assertThat(time()).isEqualTo(writes.get(5));

    page.drag(PLOT, -right, 0, 0);
    page.press(Keys.END);
    page.drag(PLOT, right, right, bottom);
    assertThat(time()).isEqualTo(writes.get(5));
    page.click("#details .history button", "Zoom out");
    page.drag(PLOT, right, right, bottom);
    assertThat(time()).isEqualTo(writes.getLast());

    page.press("/level" + Keys.ENTER);
    assertThat(
            page.run(
                """
                const canvas = document.querySelector('.plot canvas'), left = document.querySelector('.u-over').offsetLeft;
                const { data } = canvas.getContext('2d').getImageData(left, canvas.height / 2, given, 1);
                return data.some((blue, i) => i % 4 === 2 && blue - data[i - 2] > 100 && data[i + 1] === 255);
                """,
                right * 2))
        .as("a stroke leads down to the outlier")
        .isEqualTo(true);
    page.drag(PLOT, 0, 0, bottom);
    assertThat(page.text(row("i") + " .value")).isEqualTo("2222");
  }
}
