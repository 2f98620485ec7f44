package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.BLOB;
import static dev.copal.sql.duckdb.SqlType.Simple.BOOLEAN;

import dev.copal.base.ByteString;
import dev.copal.index.lookup.SystemCall;
import dev.copal.program.Program;
import dev.copal.program.io.DataTransfer;
import dev.copal.program.io.DataTransfers;
import dev.copal.program.io.DescriptorLife;
import dev.copal.program.io.StandardStream;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.TableFunction;
import dev.copal.sql.effects.SegmentChoice;
import dev.copal.sql.tables.Columns;
import dev.copal.sql.tables.Columns.Partitions;
import dev.copal.sql.tables.KernelTables;
import dev.copal.trace.store.KeptSource;
import dev.copal.trace.store.Trace;
import java.sql.SQLException;
import java.util.Locale;

/** {@code descriptors}, {@code transfers} and {@code sources}. */
final class FileTables {
  private static final long ESTIMATED_ROWS = 1000;

  private FileTables() {}

  static void register(Database database, Program program) throws SQLException {
    database.register(
        new Columns<DescriptorLife>()
            .integer("pid", DescriptorLife::pid)
            .integer("fd", DescriptorLife::number)
            .text("path", DescriptorLife::path)
            .integer("open_time", DescriptorLife::openTime)
            .integer("close_time", life -> Columns.endTime(life.closeTime()))
            .table(
                "copal_descriptors",
                ESTIMATED_ROWS,
                _ -> Partitions.of(program.descriptors().all())));
    database.register(transfers(program));
    database.register(
        new Columns<KeptSource>()
            .text("file", KeptSource::file)
            .text("text", source -> source.text().toString())
            .with(
                "matches_program",
                BOOLEAN,
                source ->
                    source.match() == KeptSource.Match.UNKNOWN
                        ? null
                        : source.match() == KeptSource.Match.MATCHES)
            .table("copal_sources", ESTIMATED_ROWS, _ -> Partitions.of(program.sources().kept())));
  }

  private static TableFunction transfers(Program program) {
    DataTransfers transfers = program.transfers();
    Trace trace = program.trace();
    return new Columns<DataTransfer>()
        .integer("time", row -> row.call().time() < trace.startTime() ? null : row.call().time())
        .integer("pid", row -> row.call().thread().pid())
        .integer("tid", row -> row.call().thread().tid())
        .integer("fd", DataTransfer::descriptor)
        .text("direction", row -> row.isWrite() ? "write" : "read")
        .text("path", transfers::path)
        .text(
            "stream",
            row -> {
              StandardStream stream = transfers.stream(row);
              return stream == null ? null : stream.name().toLowerCase(Locale.ROOT);
            })
        .with("bytes", BLOB, transfers::bytes)
        .text(
            "text",
            row -> {
              byte[] bytes = transfers.bytes(row);
              return bytes == null ? null : ByteString.of(bytes).toString();
            })
        .integer("size", transfers::size)
        .table(
            "copal_transfers",
            ESTIMATED_ROWS,
            filter -> {
              Partitions<SystemCall> calls =
                  KernelTables.partitions(
                      program.recording().systemCalls(),
                      SegmentChoice.byTime(trace, filter, "time"));
              return new Partitions<>(
                  calls.count(), place -> DataTransfers.of(calls.rows().apply(place)));
            });
  }
}
