package dev.copal.system.viewer;

import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium. Each action waits until the page has no work left. */
final class Browser implements AutoCloseable {
  /** It warns that it has no DevTools bindings for this Chromium, and none are used. */
  private static final Logger SELENIUM_LOG = Logger.getLogger("org.openqa.selenium");

  private static final String WAIT =
      """
      const [done] = arguments;
      const check = () => (document.body.ariaBusy === 'false' ? done() : setTimeout(check, 50));
      setTimeout(check, 20);
      """;

  private final ChromeDriver driver;

  Browser() throws IOException {
    SELENIUM_LOG.setLevel(Level.SEVERE);
    ChromeOptions options = new ChromeOptions();
    options.setBinary(Tools.require("chromium"));
    options.setScriptTimeout(Duration.ofMinutes(5));
    options.addArguments(
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-extensions",
        "--disable-software-rasterizer",
        "--disable-site-isolation-trials",
        "--disable-breakpad",
        "--force-prefers-reduced-motion",
        "--in-process-gpu",
        "--enable-features=NetworkServiceInProcess2",
        "--window-size=1440,1000",
        "--user-data-dir=" + Scratch.directory("chromium"));
    if (Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0)) {
      options.addArguments("--no-sandbox");
    }
    File program = new File(Tools.require("chromedriver"));
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder().usingDriverExecutable(program).build(), options);
  }

  void runBeforeEachPage(String script) {
    driver.executeCdpCommand("Page.addScriptToEvaluateOnNewDocument", Map.of("source", script));
  }

  /** Waits for something that comes while the page is still busy. */
  void await(String selector) {
    run(
        "while (!document.querySelector(given)) await new Promise((go) => setTimeout(go, 20));",
        selector);
  }

  void open(URI address) {
    load(address);
    settle();
  }

  /** Does not wait for the page's own work. */
  void load(URI address) {
    boolean samePage = address.getPath().equals(address().getPath());
    driver.get(address.toString());
    if (samePage) {
      driver.navigate().refresh();
    }
  }

  URI address() {
    return URI.create(driver.getCurrentUrl());
  }

  /** The text of everything that a selector matches. */
  List<String> texts(String selector) {
    String script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)";
    return ((List<?>) driver.executeScript(script, selector))
        .stream().map(String::valueOf).toList();
  }

  String text(String selector) {
    return String.join("\n", texts(selector));
  }

  /** Clicks the first match that holds some text. */
  void click(String selector, String text) {
    List<String> texts = texts(selector);
    String found =
        texts.stream()
            .filter(each -> each.contains(text))
            .findFirst()
            .orElseThrow(() -> new AssertionError("no " + text + " in " + selector + texts));
    WebElement element = driver.findElements(By.cssSelector(selector)).get(texts.indexOf(found));
    driver.executeScript("arguments[0].scrollIntoView({block: 'center'})", element);
    element.click();
    settle();
  }

  /** Clicks a point of the timeline, given from its middle and its top. */
  void clickTimeline(int x, int y) {
    WebElement canvas = driver.findElement(By.cssSelector("#timeline canvas"));
    new Actions(driver).moveToElement(canvas, x, y - canvas.getSize().height / 2).click().perform();
    settle();
  }

  /**
   * Presses the mouse at one point of an element and lets go at another. Both are from its middle.
   */
  void drag(String selector, int fromX, int toX, int y) {
    WebElement element = driver.findElement(By.cssSelector(selector));
    driver.executeScript("arguments[0].scrollIntoView({block: 'center'})", element);
    new Actions(driver)
        .moveToElement(element, fromX, y)
        .clickAndHold()
        .moveByOffset(toX - fromX, 0)
        .release()
        .perform();
    settle();
  }

  /** Rests the mouse on some text of an element, which is in a fixed-width font and has no tabs. */
  void hover(String selector, String text) {
    WebElement element = driver.findElement(By.cssSelector(selector));
    String all = text(selector);
    double share = (all.indexOf(text) + text.length() / 2.0) / all.length();
    new Actions(driver)
        .moveToElement(element, (int) ((share - 0.5) * element.getSize().width), 0)
        .perform();
  }

  /** Replaces the text of a box, and presses Enter. */
  void enter(String selector, String text) {
    driver
        .findElement(By.cssSelector(selector))
        .sendKeys(Keys.chord(Keys.CONTROL, "a"), Keys.BACK_SPACE, text, Keys.ENTER);
    settle();
  }

  /** In pixels. */
  Dimension size(String selector) {
    return driver.findElement(By.cssSelector(selector)).getSize();
  }

  /** Sets the size of the page, without the window around it. */
  void resize(int width, int height) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  void press(CharSequence keys) {
    new Actions(driver).sendKeys(keys).perform();
    settle();
  }

  void replace(String selector, String text) {
    driver.executeScript(
        "document.querySelector(arguments[0]).value = arguments[1]", selector, text);
  }

  /** Runs the body of an async function, which finds its argument in {@code given}. */
  Object run(String body, Object given) {
    return driver.executeScript("return (async (given) => {" + body + "})(arguments[0])", given);
  }

  void back() {
    driver.executeAsyncScript("addEventListener('popstate', () => arguments[0]()); history.back()");
    settle();
  }

  String background() {
    return driver.findElement(By.tagName("body")).getCssValue("background-color");
  }

  /** Exceptions, failed requests and breaches of the page's policy, since the last call. */
  List<String> complaints() {
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .map(Object::toString)
        .toList();
  }

  void settle() {
    driver.executeAsyncScript(WAIT);
  }

  @Override
  public void close() {
    driver.quit();
  }
}
