package dev.copal.sql.lookups;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.BLOB;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.memory.Access;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.program.values.History;
import dev.copal.program.values.VariableLife;
import dev.copal.program.values.VariableLives;
import dev.copal.sql.duckdb.Arguments;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.duckdb.SqlType;
import dev.copal.sql.effects.CodeFilter;
import dev.copal.sql.effects.KernelWrites;
import dev.copal.sql.tables.Columns;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code last_write}, {@code next_write} and {@code history}, as rows of {@code memory_writes}. */
public final class WriteLookUps {
  private final Recording recording;
  private final Symbols symbols;
  private final VariableLives lives;
  private final Columns<Access> writeRows;
  private final Columns<History.Entry> historyRows;

  private WriteLookUps(Recording recording, Symbols symbols) {
    this.recording = recording;
    this.symbols = symbols;
    lives = new VariableLives(recording, symbols);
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

  public static void register(Database database, Recording recording, Symbols symbols)
      throws SQLException {
    for (ScalarFunction function : new WriteLookUps(recording, symbols).functions()) {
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

  /** The rows of a write that overlap a range: more than one only for a long one of the kernel. */
  public static List<Access> rowsOf(Access write, long address, long size) {
    if (write.size() <= KernelWrites.LARGEST_ROW) {
      return List.of(write);
    }
    List<Access> rows = new ArrayList<>();
    for (int offset = 0; offset < write.size(); offset += KernelWrites.LARGEST_ROW) {
      long start = write.askedAddress() + offset;
      if (start - address < size && address - start < KernelWrites.LARGEST_ROW) {
        byte[] bytes = KernelWrites.rowAt(write.bytes(), offset);
        rows.add(new Access(write.tick(), write.address() + offset, bytes, start));
      }
    }
    return rows;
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
    return CodeFilter.placeOf(symbols, write.tick());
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
    List<Access> rows = rowsOf(found, address, size);
    return writeRows.list(List.of(last ? rows.getLast() : rows.getFirst()));
  }

  private List<?> ofSymbol(Arguments given) throws SQLException {
    if (given.getString(0).matches("-?\\d+")) {
      throw new SQLException("history takes a name, or an address and a size");
    }
    ThreadArguments whose = new ThreadArguments(recording, given, 1);
    List<VariableLife> copies;
    try {
      copies = lives.named(given.getString(0), whose.namedPid(), whose.namedTid());
    } catch (IllegalArgumentException unknown) {
      throw new SQLException(unknown.getMessage(), unknown);
    }
    if (copies.stream().anyMatch(copy -> copy.size() == 0)) {
      throw new SQLException(
          "the size of '%1$s' is not known; use history(address_of('%1$s'), SIZE)"
              .formatted(given.getString(0)));
    }
    return historyRows.list(History.of(recording, copies));
  }

  private List<?> ofRange(Arguments given) throws SQLException {
    long address = given.getLong(0);
    long size = positive(given.getLong(1));
    ThreadArguments whose = new ThreadArguments(recording, given, 2);
    ProcessImage home = whose.lastImage();
    if (whose.namedPid().isPresent()) {
      VariableLife own = new VariableLife(home.space(), address, size, 0, Recording.NEVER);
      return historyRows.list(History.of(recording, List.of(own)));
    }
    List<History.Entry> entries = History.of(recording, lives.at(home, address, size));
    if (entries.isEmpty() && !lives.canWrite(home, address)) {
      // The address is another program's, as when a shell started the one of interest.
      entries = History.of(recording, lives.inEveryProgram(address, size));
    }
    return historyRows.list(entries);
  }
}
