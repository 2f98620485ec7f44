package dev.copal.cli.check;

import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.ShortNames;
import dev.copal.program.names.SourcePlace;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Lays findings out as lines, which still have to be escaped. */
public final class FindingText {
  private static final int MOST_FRAMES = 8;

  private FindingText() {}

  static List<String> report(List<Finding> findings, int suppressed, GdbCommands commands) {
    List<String> lines = new ArrayList<>();
    for (Finding finding : findings) {
      lines.addAll(story(finding));
      lines.addAll(List.of("  " + commands.at(finding.error().pid(), finding.error().time()), ""));
    }
    Map<String, Long> kinds =
        findings.stream()
            .collect(
                Collectors.groupingBy(
                    finding -> finding.kind().id(), LinkedHashMap::new, Collectors.counting()));
    String total =
        findings.isEmpty()
            ? "No errors found"
            : kinds.entrySet().stream()
                .map(kind -> kind.getValue() + " " + kind.getKey())
                .collect(
                    Collectors.joining(
                        ", ",
                        findings.size() + (findings.size() == 1 ? " error: " : " errors: "),
                        ""));
    lines.add(total + (suppressed == 0 ? "" : " (" + suppressed + " suppressed)"));
    return lines;
  }

  /** Its kind and place, and its message. */
  public static String headline(Finding finding) {
    return where(finding.error().place())
        + ": "
        + finding.kind().id()
        + ": "
        + Narrator.tell(finding);
  }

  /** Its headline, and each event with its stack. */
  public static List<String> story(Finding finding) {
    List<String> lines = new ArrayList<>(List.of(headline(finding)));
    Witness error = finding.error();
    boolean threads =
        finding.story().stream()
            .anyMatch(witness -> witness.tid() != witness.pid() || witness.pid() != error.pid());
    for (Witness witness : finding.story()) {
      String repeats =
          finding.count() > 1 && finding.kind() != FindingKind.LEAK
              ? String.format(Locale.ROOT, ", the first of %,d times", finding.count())
              : "";
      lines.add(
          "  time "
              + witness.time()
              + (threads ? ", thread " + witness.tid() : "")
              + (witness.equals(error)
                  ? repeats
                  : ": " + where(witness.place()) + " " + Narrator.tell(witness)));
      lines.addAll(stack(witness));
    }
    return lines;
  }

  /** It leaves out the insides of a library, and the start-up code around {@code main}. */
  private static List<String> stack(Witness witness) {
    List<SourcePlace> stack = witness.stack();
    int end = stack.size();
    while (end > 0 && !stack.get(end - 1).hasOwnSource()) {
      end--;
    }
    List<SourcePlace> shown =
        stack.subList(Math.max(0, OwnCode.depthIn(stack) - 1), end == 0 ? stack.size() : end);
    List<String> lines = new ArrayList<>();
    for (SourcePlace frame :
        witness.deed() == Deed.DECLARES
            ? List.<SourcePlace>of()
            : shown.subList(0, Math.min(MOST_FRAMES, shown.size()))) {
      lines.add(
          "    "
              + (frame.function() == null ? "??" : ShortNames.of(frame.function()))
              + "  "
              + (frame.file() != null && frame.kind() == CodeKind.PROGRAM
                  ? frame.file() + ":" + frame.line()
                  : Objects.requireNonNullElse(frame.module(), "")));
    }
    if (lines.size() == MOST_FRAMES && shown.size() > MOST_FRAMES) {
      lines.add("    ...");
    }
    return lines;
  }

  private static String where(SourcePlace place) {
    return place.file() != null
        ? place.fileName() + ":" + place.line()
        : Objects.requireNonNullElse(
            place.function(), Objects.requireNonNullElse(place.module(), "code with no symbols"));
  }
}
