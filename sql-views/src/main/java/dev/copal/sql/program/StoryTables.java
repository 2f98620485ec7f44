package dev.copal.sql.program;

import dev.copal.base.Lazy;
import dev.copal.diagnosis.findings.Caveat;
import dev.copal.diagnosis.findings.CheckReport;
import dev.copal.diagnosis.findings.Evidence;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.diagnosis.why.Crashes;
import dev.copal.diagnosis.why.Explanation;
import dev.copal.program.Program;
import dev.copal.program.names.SourcePlace;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.tables.Columns;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What {@code why} and {@code check} tell, as rows for the viewer. Each row is an event. */
final class StoryTables {
  private static final long ESTIMATED_ROWS = 50;

  /**
   * @param chapter numbers the headings, since two may have the same words
   * @param role {@code failure}, {@code cause}, {@code lead}, {@code error} or {@code step}; or
   *     {@code remark} for a heading that has no event
   */
  private record Event(
      int chapter,
      String heading,
      String role,
      long time,
      @Nullable Integer tid,
      SourcePlace place,
      String text) {}

  private static final Columns<Event> EVENTS =
      new Columns<Event>()
          .integer("chapter", Event::chapter)
          .text("heading", Event::heading)
          .text("role", Event::role)
          .integer("time", Event::time)
          .integer("tid", Event::tid)
          .text("function", row -> row.place().function())
          .text("file", row -> row.place().file())
          .integer("line", row -> Columns.line(row.place().line()))
          .text("text", Event::text);

  private StoryTables() {}

  static void register(Database database, Program program, Supplier<CheckReport> report)
      throws SQLException {
    Supplier<Explanation> why =
        new Lazy<>(() -> new Crashes(program, report).explain(OptionalInt.empty()));
    database.register(
        new Columns<Crashes.Panic>()
            .integer("time", Crashes.Panic::time)
            .integer("pid", row -> row.thread().pid())
            .integer("tid", row -> row.thread().tid())
            .text("text", row -> Narrator.tell(row.failure()))
            .table(
                "copal_panic",
                1,
                _ ->
                    Columns.Partitions.later(
                        () -> new Crashes(program, report).panic().stream().toList())));
    database.register(
        EVENTS.table(
            "copal_story",
            ESTIMATED_ROWS,
            _ -> Columns.Partitions.later(() -> events(why.get(), report.get()))));
  }

  private static List<Event> events(Explanation why, CheckReport report) {
    List<Event> events = new ArrayList<>();
    int chapter = 0;
    String ending = "How it ended";
    events.add(
        new Event(
            chapter,
            ending,
            why.crashed() ? "failure" : "step",
            why.time(),
            why.tid(),
            why.place(),
            Narrator.tell(why.failure())));
    Moment cause = why.cause();
    if (cause != null) {
      events.add(event(++chapter, "Cause", "cause", cause));
    }
    Moment lead = why.lead();
    if (lead != null) {
      events.add(event(++chapter, "Look first at", "lead", lead));
    }
    for (Evidence evidence : why.evidence()) {
      chapter++;
      String heading = Narrator.tell(evidence.topic());
      if (evidence.moments().isEmpty()) {
        events.add(
            new Event(chapter, heading, "remark", why.time(), null, SourcePlace.UNKNOWN, ""));
      }
      for (Moment moment : evidence.moments()) {
        events.add(event(chapter, heading, "step", moment));
      }
    }
    for (Finding finding : report.findings()) {
      chapter++;
      String heading =
          "Error: "
              + finding.kind().id()
              + (finding.count() > 1 ? " (" + finding.count() + ")" : "");
      for (Witness witness : finding.story()) {
        boolean error = witness.equals(finding.error());
        events.add(
            new Event(
                chapter,
                heading,
                error ? "error" : "step",
                witness.time(),
                witness.tid(),
                witness.place(),
                error ? Narrator.tell(finding) : Narrator.tell(witness)));
      }
    }
    for (Caveat caveat : report.caveats()) {
      events.add(
          new Event(
              ++chapter,
              Narrator.tell(caveat),
              "remark",
              why.time(),
              null,
              SourcePlace.UNKNOWN,
              ""));
    }
    return events;
  }

  private static Event event(int chapter, String heading, String role, Moment moment) {
    return new Event(
        chapter,
        heading,
        role,
        moment.time(),
        null,
        moment.place(),
        Narrator.tell(moment.action()));
  }
}
