package dev.copal.sql.lookups;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.BLOB;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.memory.Access;
import dev.copal.program.Program;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.program.values.History;
import dev.copal.program.values.Values;
import dev.copal.sql.duckdb.Arguments;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.duckdb.SqlType;
import dev.copal.sql.effects.KernelWrites;
import dev.copal.sql.tables.Columns;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code last_write}, {@code next_write} and {@code history}, as rows of {@code memory_writes}. */
public final class WriteLookUps {
  private final Recording recording;
  private final Symbols symbols;
  private final Values values;
  private final Columns<Access> writeRows;
  private final Columns<History.Entry> historyRows;

  private WriteLookUps(Program program) {
    recording = program.recording();
    symbols = program.symbols();
    values = program.values();
    writeRows =
        new Columns<Access>()
            .integer("time", Access::time)
            .integer("pid", write -> write.tick().thread().pid())
            .integer("tid", write -> write.tick().thread().tid())
            .integer("pc", write -> write.tick().pc())
            .text("module", write -> placeOf(write).module())
            .text("function", write -> placeOf(write).function())
            .text("file", write -> placeOf(write).file())
            .integer("line", write -> Columns.line(placeOf(write).line()))
            .integer("address", Access::address)
            .integer("size", Access::size)
            .integer("value", write -> valueOrNull(write.bytes()))
            .with("bytes", BLOB, Access::bytes)
            .text("source", write -> KernelWrites.source(write.tick().byKernel()));
    historyRows =
        writeRows
            .of(History.Entry::write)
            .integer("old_value", History.Entry::oldValue)
            .integer("new_value", History.Entry::newValue);
  }

  public static void register(Database database, Program program) throws SQLException {
    for (ScalarFunction function : new WriteLookUps(program).functions()) {
      database.register(function);
    }
  }

  static @Nullable Long valueOrNull(byte[] bytes) {
    return bytes.length > Long.BYTES ? null : KernelWrites.valueOf(bytes);
  }

  static long positive(long size) throws SQLException {
    if (size < 1) {
      throw new SQLException("the size must be at least 1, not " + size);
    }
    return size;
  }

  private List<ScalarFunction> functions() {
    List<SqlType.Simple> range = List.of(BIGINT, BIGINT, BIGINT);
    SqlType write = writeRows.listType();
    SqlType history = historyRows.listType();
    return List.of(
        StateLookUps.lookUp("copal_last_write", range, write, given -> nearest(given, true)),
        StateLookUps.lookUp("copal_next_write", range, write, given -> nearest(given, false)),
        StateLookUps.lookUp("copal_symbol_history", List.of(VARCHAR), history, this::ofSymbol),
        StateLookUps.lookUp(
            "copal_range_history", List.of(BIGINT, BIGINT), history, this::ofRange));
  }

  private SourcePlace placeOf(Access write) {
    return symbols.of(write.tick());
  }

  private List<?> nearest(Arguments given, boolean last) throws SQLException {
    long address = given.getLong(0);
    long size = positive(given.getLong(1));
    long time = given.getLong(2);
    int space = new ThreadArguments(recording, given, 3).space(time);
    Access found =
        last
            ? recording.memory().lastWrite(space, address, size, time)
            : recording.memory().nextWrite(space, address, size, time);
    if (found == null) {
      return List.of();
    }
    List<Access> rows = found.piecesOver(address, size);
    return writeRows.list(List.of(last ? rows.getLast() : rows.getFirst()));
  }

  private List<?> ofSymbol(Arguments given) throws SQLException {
    if (given.getString(0).matches("-?\\d+")) {
      throw new SQLException("history takes a name, or an address and a size");
    }
    ThreadArguments named = new ThreadArguments(recording, given, 1);
    return historyRows.list(values.history(given.getString(0), named.namedPid(), named.namedTid()));
  }

  private List<?> ofRange(Arguments given) throws SQLException {
    long address = given.getLong(0);
    long size = positive(given.getLong(1));
    ThreadArguments named = new ThreadArguments(recording, given, 2);
    ProcessImage home = named.lastImage();
    return historyRows.list(
        named.namedPid().isPresent()
            ? values.history(home, address, size)
            : values.historyOfAllCopies(home, address, size));
  }
}
