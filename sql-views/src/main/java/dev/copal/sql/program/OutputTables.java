package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.BLOB;

import dev.copal.base.ByteString;
import dev.copal.program.Program;
import dev.copal.program.io.Line;
import dev.copal.program.io.Output;
import dev.copal.program.io.Write;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.effects.SegmentChoice;
import dev.copal.sql.tables.Columns;
import dev.copal.sql.tables.Columns.Partitions;
import java.sql.SQLException;

/** {@code output}, {@code output_lines} and {@code printed_lines}. */
final class OutputTables {
  private static final long ESTIMATED_ROWS = 1000;

  private OutputTables() {}

  static void register(Database database, Program program) throws SQLException {
    Output output = program.output();
    Columns<Write> writes =
        new Columns<Write>()
            .integer("time", Write::time)
            .integer("pid", row -> row.thread().pid())
            .integer("tid", row -> row.thread().tid())
            .integer("fd", Write::descriptor)
            .integer(
                "address", row -> row.pieces().isEmpty() ? null : row.pieces().getFirst().address())
            .with("bytes", BLOB, output::bytes)
            .text(
                "text",
                row -> {
                  byte[] all = output.bytes(row);
                  return all == null ? null : ByteString.of(all).toString();
                })
            .integer("size", Write::size);
    database.register(
        writes.table(
            "copal_output",
            ESTIMATED_ROWS,
            filter ->
                Partitions.of(
                    SegmentChoice.byTime(program.trace(), filter, "time"), output::writesIn)));
    database.register(
        writes.table(
            "copal_printed",
            ESTIMATED_ROWS,
            filter ->
                Partitions.of(
                    SegmentChoice.byTime(program.trace(), filter, "time"), output::printedIn)));
    Columns<Line> lines =
        new Columns<Line>()
            .integer("time", Line::time)
            .integer("pid", Line::pid)
            .integer("tid", Line::tid)
            .integer("fd", Line::descriptor)
            .text("text", row -> ByteString.of(row.bytes()).toString());
    database.register(
        lines.table("copal_output_lines", ESTIMATED_ROWS, _ -> Partitions.later(output::lines)));
    database.register(
        lines.table(
            "copal_printed_lines", ESTIMATED_ROWS, _ -> Partitions.later(output::printedLines)));
  }
}
