package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.program.Program;
import dev.copal.program.calls.InlinedCall;
import dev.copal.program.calls.InlinedSite;
import dev.copal.program.lines.LineHits;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.effects.SegmentChoice;
import dev.copal.sql.effects.ThreadFilter;
import dev.copal.sql.tables.Columns;
import dev.copal.sql.tables.Columns.Partitions;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code line_hits}, {@code inlined_calls} and {@code source_file}. */
final class LineTables {
  private static final long INSTRUCTIONS_A_HIT = 5;
  private static final long INSTRUCTIONS_AN_INLINED_CALL = 50;

  private LineTables() {}

  static void register(Database database, Program program) throws SQLException {
    long instructions = program.trace().instructions();
    database.register(
        new Columns<LineHits.Hit>()
            .integer("time", LineHits.Hit::time)
            .integer("pid", row -> row.thread().pid())
            .integer("tid", row -> row.thread().tid())
            .text("function", row -> row.start().function())
            .text("file", row -> row.start().file())
            .integer("line", row -> row.start().line())
            .table(
                "copal_line_hits",
                instructions / INSTRUCTIONS_A_HIT,
                filter -> hits(program, filter)));
    database.register(
        new Columns<InlinedCall>()
            .integer("time", InlinedCall::time)
            .integer("end_time", row -> Columns.endTime(row.endTime()))
            .integer("pid", row -> row.thread().pid())
            .integer("tid", row -> row.thread().tid())
            .text("function", row -> row.site().function())
            .text("caller", row -> row.site().caller().function())
            .text("file", row -> row.site().caller().file())
            .integer("line", row -> Columns.line(row.site().caller().line()))
            .table(
                "copal_inlined_calls",
                instructions / INSTRUCTIONS_AN_INLINED_CALL,
                filter -> inlinedCalls(program, filter)));
    database.register(
        new ScalarFunction(
            "copal_source_file",
            List.of(VARCHAR),
            VARCHAR,
            given -> {
              try {
                return program.sourcePaths().named(given.getString(0));
              } catch (IllegalArgumentException unknown) {
                throw new SQLException(unknown.getMessage(), unknown);
              }
            }));
  }

  private static Partitions<LineHits.Hit> hits(Program program, Filter filter) {
    boolean narrow = Stream.of("function", "file", "line").anyMatch(filter::mentions);
    LineHits.Search search =
        !narrow
            ? program.lineHits().all()
            : program
                .lineHits()
                .of(
                    start -> {
                      Filter rest = at(filter, start.file(), start.line());
                      return rest.mentions("function")
                          ? rest.mayMatch("function", start.function())
                          : rest.isPossible();
                    });
    BitSet segments = SegmentChoice.byTime(program.trace(), filter, "time");
    segments.and(search.segments());
    ThreadFilter threads = ThreadFilter.of(filter);
    return Partitions.of(segments, segment -> search.in(segment, threads::includes));
  }

  private static Partitions<InlinedCall> inlinedCalls(Program program, Filter filter) {
    Map<InlinedSite, Boolean> answers = new ConcurrentHashMap<>();
    Predicate<InlinedSite> wanted =
        site ->
            answers.computeIfAbsent(
                site,
                _ ->
                    at(filter, site.caller().file(), site.caller().line())
                        .given("caller", site.caller().function())
                        .mayMatch("function", site.function()));
    BitSet segments = SegmentChoice.byTime(program.trace(), filter, "time");
    segments.and(program.inlinedCalls().segmentsCalling(wanted));
    Ranges times = filter.ranges("time");
    return Partitions.of(
        segments,
        segment ->
            program
                .inlinedCalls()
                .startedIn(
                    segment, call -> times.contains(call.time()) && wanted.test(call.site())));
  }

  private static Filter at(Filter filter, @Nullable String file, int line) {
    return filter.given("line", line, line).given("file", file);
  }
}
