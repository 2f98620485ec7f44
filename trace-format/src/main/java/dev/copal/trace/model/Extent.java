package dev.copal.trace.model;

import dev.copal.trace.store.Manifest;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which part of a run a trace was meant to hold.
 *
 * @param opened what began the recording after the program's start, as in "call 3 of f"; or empty
 * @param closed what ended it as asked, while the program ran on; or empty
 * @param keepLast the size that it was kept within by dropping its oldest parts, or 0
 * @param firstPart how many parts were dropped
 * @param exit how the first process ended, if that was after the recording and is known
 */
public record Extent(
    String opened, String closed, long keepLast, int firstPart, Change.@Nullable ProcessExit exit) {
  public static final Extent WHOLE = new Extent("", 0);

  /** As a recording starts. */
  public Extent(String opened, long keepLast) {
    this(opened, "", keepLast, 0, null);
  }

  public Extent closedBy(String why) {
    return new Extent(opened, why, keepLast, firstPart, exit);
  }

  public Extent fromPart(int number) {
    return new Extent(opened, closed, keepLast, number, exit);
  }

  public Extent withExit(Change.ProcessExit end) {
    return new Extent(opened, closed, keepLast, firstPart, end);
  }

  /** The manifest's lines for it: none for a whole run. */
  public String lines() {
    return (opened.isEmpty() ? "" : Manifest.line("opened", opened))
        + (closed.isEmpty() ? "" : Manifest.line("closed", closed))
        + (keepLast == 0 ? "" : Manifest.line("keep_last", keepLast))
        + (firstPart == 0 ? "" : Manifest.line("first_part", firstPart))
        + (exit == null ? "" : Manifest.line("exit_code", exit.exitCode()))
        + (exit == null ? "" : Manifest.line("signal", exit.signal()));
  }

  public static Extent parse(Map<String, String> values) {
    String exitCode = values.get("exit_code");
    return new Extent(
        values.getOrDefault("opened", ""),
        values.getOrDefault("closed", ""),
        Long.parseLong(values.getOrDefault("keep_last", "0")),
        Integer.parseInt(values.getOrDefault("first_part", "0")),
        exitCode == null
            ? null
            : new Change.ProcessExit(
                Integer.parseInt(exitCode), Integer.parseInt(values.getOrDefault("signal", ""))));
  }
}
