package dev.copal.cli.explain;

import dev.copal.cli.check.FindingText;
import dev.copal.cli.check.GdbCommands;
import dev.copal.cli.output.ShellWord;
import dev.copal.diagnosis.findings.Evidence;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.diagnosis.why.Explanation;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.names.SourcePlace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;

/** Lays an explanation out as lines, which still have to be escaped. */
final class WhyText {
  private static final int MOST_OTHERS = 10;
  private static final int MOST_STORIES = 2;
  private static final int WIDEST_ALIGNED = 40;

  private final Explanation explanation;
  private final String trace;
  private final GdbCommands gdb;
  private final List<String> lines = new ArrayList<>();

  WhyText(Explanation explanation, Path trace, int firstPid) {
    this.explanation = explanation;
    gdb = new GdbCommands(trace, firstPid);
    this.trace = ShellWord.of(trace);
  }

  List<String> lines() {
    summary();
    block("It last printed", explanation.printed().stream().map(List::of).toList());
    block("Stack", explanation.stack().stream().map(WhyText::frame).toList());
    findings();
    for (Evidence section : explanation.evidence()) {
      lines.addAll(List.of("", Narrator.tell(section.topic())));
      table(section.moments().stream().map(this::moment).toList());
    }
    otherFindings();
    others();
    further();
    return lines;
  }

  private void summary() {
    String failure = Narrator.tell(explanation.failure());
    ProcessImage process = explanation.process();
    String thread = explanation.tid() == process.pid() ? "" : ", thread " + explanation.tid();
    String where = explanation.stack().isEmpty() ? "" : where(explanation.place()) + ", ";
    lines.add(failure.substring(0, 1).toUpperCase(Locale.ROOT) + failure.substring(1));
    lines.add(
        "  at %stime %d, in %s (pid %d%s)"
            .formatted(
                where, explanation.time(), fileName(process.executable()), process.pid(), thread));
    Moment cause = explanation.cause();
    if (cause != null) {
      lines.addAll(
          List.of("", "Cause: " + where(cause.place()) + ": " + Narrator.tell(cause.action())));
    } else if (explanation.crashed()) {
      lines.addAll(List.of("", "Cause: copal cannot tell from this trace"));
    }
    Moment lead = explanation.lead();
    if (lead != null) {
      lines.addAll(explanation.crashed() ? List.of() : List.of(""));
      lines.add("Look first at " + where(lead.place()) + ": " + Narrator.tell(lead.action()));
    }
  }

  private void others() {
    List<List<String>> rows = new ArrayList<>();
    for (Explanation.Other other : explanation.others().stream().limit(MOST_OTHERS).toList()) {
      ProcessImage process = other.process();
      rows.add(
          List.of(
              "copal why " + trace + " --pid " + process.pid(),
              "# "
                  + fileName(process.executable())
                  + ": "
                  + (other.died()
                      ? Objects.requireNonNullElse(other.signal(), "a panic")
                      : "still running")));
    }
    if (explanation.others().size() > MOST_OTHERS) {
      rows.add(List.of("and " + (explanation.others().size() - MOST_OTHERS) + " more"));
    }
    boolean allDied = explanation.others().stream().allMatch(Explanation.Other::died);
    block(allDied ? "Other processes that died" : "Other processes", rows);
  }

  private void further() {
    if (explanation.stack().isEmpty()) {
      return;
    }
    List<List<String>> rows = new ArrayList<>();
    rows.add(
        List.of(
            gdb.at(explanation.process().pid(), explanation.time()),
            explanation.crashed() ? "# at the failure" : "# at that moment"));
    Moment cause = explanation.cause() != null ? explanation.cause() : explanation.lead();
    if (cause != null && cause.time() != explanation.time()) {
      rows.add(
          List.of(
              gdb.at(cause.pid(), cause.time()),
              explanation.cause() != null ? "# at the cause" : "# where to look first"));
    }
    // The queries hold only numbers and register names, so nothing in them expands.
    explanation.followUps().stream()
        .map(FollowUpSql::of)
        .distinct()
        .forEach(sql -> rows.add(List.of("copal sql " + trace + " \"" + sql + "\"")));
    block("To go further", rows);
  }

  private void findings() {
    for (Finding finding : explanation.leading().stream().limit(MOST_STORIES).toList()) {
      lines.addAll(List.of("", "An error that leads to it"));
      FindingText.story(finding).forEach(line -> lines.add("  " + line));
    }
  }

  private void otherFindings() {
    List<Finding> others =
        Stream.concat(
                explanation.leading().stream().skip(MOST_STORIES),
                explanation.otherFindings().stream())
            .toList();
    List<List<String>> rows =
        new ArrayList<>(
            others.stream()
                .limit(MOST_OTHERS)
                .map(finding -> List.of(FindingText.headline(finding)))
                .toList());
    if (!rows.isEmpty()) {
      rows.add(
          List.of(
              "copal check " + trace,
              "# "
                  + (others.size() > MOST_OTHERS ? "all " + others.size() + ", with " : "")
                  + "their stories"));
    }
    block(explanation.stack().isEmpty() ? "Errors in the run" : "Other errors in the run", rows);
  }

  private static List<String> frame(Explanation.StackLine line) {
    SourcePlace place = line.place();
    return place == null
        ? List.of("", String.format(Locale.ROOT, "(%,d frames)", line.count()))
        : List.of(
            "#" + line.depth(),
            Objects.requireNonNullElse(place.function(), "??"),
            place.file() == null
                ? Objects.requireNonNullElse(place.module(), "")
                : place.file() + ":" + place.line());
  }

  private List<String> moment(Moment moment) {
    SourcePlace place = moment.place();
    String process =
        moment.pid() == explanation.process().pid() || place.module() == null
            ? ""
            : " (pid " + moment.pid() + ")";
    return List.of(
        line(place),
        Objects.requireNonNullElse(place.function(), ""),
        "time " + moment.time(),
        Narrator.tell(moment.action()) + process);
  }

  private static String where(SourcePlace place) {
    String line = line(place);
    return (line.isEmpty() ? "code with no symbols" : line)
        + (place.function() == null ? "" : " in " + place.function());
  }

  private static String line(SourcePlace place) {
    return place.file() == null
        ? Objects.requireNonNullElse(place.module(), "")
        : fileName(place.file()) + (place.line() == 0 ? "" : ":" + place.line());
  }

  private static String fileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  private void block(String title, List<List<String>> rows) {
    if (!rows.isEmpty()) {
      lines.addAll(List.of("", title));
      table(rows);
    }
  }

  private void table(List<List<String>> rows) {
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < row.size(); column++) {
        String cell = row.get(column);
        line.append("  ")
            .append(cell)
            .repeat(' ', Math.max(0, width(rows, column) - cell.length()));
      }
      lines.add(line.toString().stripTrailing());
    }
  }

  private static int width(List<List<String>> rows, int column) {
    return rows.stream()
        .mapToInt(row -> column < row.size() ? row.get(column).length() : 0)
        .filter(length -> length <= WIDEST_ALIGNED)
        .max()
        .orElse(0);
  }
}
