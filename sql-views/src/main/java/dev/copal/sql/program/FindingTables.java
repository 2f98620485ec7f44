package dev.copal.sql.program;

import dev.copal.base.Lazy;
import dev.copal.diagnosis.check.Arenas;
import dev.copal.diagnosis.check.Checker;
import dev.copal.diagnosis.findings.CheckReport;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.program.Program;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.tables.Columns;
import java.sql.SQLException;
import java.util.function.Supplier;

/** {@code findings}. */
final class FindingTables {
  private static final long ESTIMATED_ROWS = 10;

  private FindingTables() {}

  static void register(Database database, Program program) throws SQLException {
    Supplier<CheckReport> report = new Lazy<>(() -> Checker.check(program, Arenas.NONE));
    StoryTables.register(database, program, report);
    database.register(
        new Columns<Finding>()
            .integer("time", row -> row.error().time())
            .integer("pid", row -> row.error().pid())
            .integer("tid", row -> row.error().tid())
            .text("kind", row -> row.kind().id())
            .text("function", row -> row.error().place().function())
            .text("file", row -> row.error().place().file())
            .integer("line", row -> Columns.line(row.error().place().line()))
            .text("message", Narrator::tell)
            .integer("cause_time", row -> row.cause() == null ? null : row.cause().time())
            .text("cause_file", row -> row.cause() == null ? null : row.cause().place().file())
            .integer(
                "cause_line",
                row -> row.cause() == null ? null : Columns.line(row.cause().place().line()))
            .integer("count", Finding::count)
            .table(
                "copal_findings",
                ESTIMATED_ROWS,
                _ -> Columns.Partitions.later(() -> report.get().findings())));
  }
}
