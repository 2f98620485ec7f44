package dev.copal.sql.effects;

import static dev.copal.sql.effects.EffectColumn.ADDRESS;
import static dev.copal.sql.effects.EffectColumn.BYTES;
import static dev.copal.sql.effects.EffectColumn.INSTRUCTION;
import static dev.copal.sql.effects.EffectColumn.LINE;
import static dev.copal.sql.effects.EffectColumn.REGISTER;
import static dev.copal.sql.effects.EffectColumn.SIZE;
import static dev.copal.sql.effects.EffectColumn.SOURCE;
import static dev.copal.sql.effects.EffectColumn.TIME;
import static dev.copal.sql.effects.EffectColumn.VALUE;

import dev.copal.index.Recording;
import dev.copal.program.names.Symbols;
import dev.copal.sql.duckdb.Column;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.Scan;
import dev.copal.sql.duckdb.TableFunction;
import dev.copal.trace.store.Segment;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** The four views with a row for each effect. */
public enum EffectView {
  EXECUTIONS,
  REGISTER_WRITES,
  MEMORY_READS,
  MEMORY_WRITES;

  /** A scan of up to this many segments is likely to be followed by another of the same. */
  private static final int MOST_SEGMENTS_TO_CACHE = 4;

  public static void register(Database database, Recording recording, Symbols symbols)
      throws SQLException {
    for (EffectView view : values()) {
      database.register(
          new TableFunction(
              "copal_" + view.name().toLowerCase(Locale.ROOT),
              List.of(),
              view.columns(),
              (long) (recording.trace().instructions() * view.rowsPerInstruction()),
              request -> view.plan(recording, symbols, request)));
    }
  }

  boolean hasKernelRows() {
    return this == REGISTER_WRITES || this == MEMORY_WRITES;
  }

  private Scan plan(Recording recording, Symbols symbols, TableFunction.Request request) {
    CodeFilter code = new CodeFilter(request.filter(), symbols);
    int[] numbers = new SegmentChoice(recording, this, request.filter(), code).numbers();
    boolean isLong = numbers.length > MOST_SEGMENTS_TO_CACHE;
    IntFunction<Segment> segments =
        isLong
            ? partition -> recording.scannedSegment(numbers[partition])
            : partition -> recording.segment(numbers[partition]);
    List<EffectColumn> columns = request.columns().stream().map(EffectColumn::of).toList();
    return new Scan(
        numbers.length,
        () -> {
          Sites sites = new Sites(symbols, code);
          RowBuffer rows = new RowBuffer(columns, sites);
          return this == EXECUTIONS
              ? new ExecutionReader(segments, request.filter(), sites, rows)
              : new ReplayReader(recording, this, segments, isLong, request.filter(), sites, rows);
        });
  }

  private List<Column> columns() {
    List<EffectColumn> own =
        switch (this) {
          case EXECUTIONS -> List.of(INSTRUCTION);
          case REGISTER_WRITES -> List.of(REGISTER, VALUE, BYTES);
          case MEMORY_READS -> List.of(ADDRESS, SIZE, VALUE, BYTES);
          case MEMORY_WRITES -> List.of(ADDRESS, SIZE, VALUE, BYTES, SOURCE);
        };
    return Stream.concat(EnumSet.range(TIME, LINE).stream(), own.stream())
        .map(EffectColumn::column)
        .toList();
  }

  private double rowsPerInstruction() {
    return switch (this) {
      case EXECUTIONS, REGISTER_WRITES -> 1;
      case MEMORY_READS -> 0.3;
      case MEMORY_WRITES -> 0.15;
    };
  }
}
