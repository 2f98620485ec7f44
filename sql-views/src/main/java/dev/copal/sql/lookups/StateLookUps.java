package dev.copal.sql.lookups;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.BLOB;
import static dev.copal.sql.duckdb.SqlType.Simple.DOUBLE;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.io.GuestStrings;
import dev.copal.program.names.Symbols;
import dev.copal.sql.duckdb.Arguments;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.duckdb.SqlType;
import dev.copal.sql.effects.KernelWrites;
import dev.copal.sql.tables.Columns;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Addresses of names, and registers and memory at a time. */
public final class StateLookUps {
  /** The most that {@code memory_at} and {@code string_at} give. */
  private static final int MOST_BYTES = 1 << 28;

  @SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
  private record RegisterRow(String name, byte[] bytes) {}

  private static final Columns<RegisterRow> REGISTER_ROWS =
      new Columns<RegisterRow>()
          .text("register", RegisterRow::name)
          .integer("value", row -> WriteLookUps.valueOrNull(row.bytes()))
          .with("bytes", BLOB, RegisterRow::bytes);

  private final Recording recording;
  private final Symbols symbols;

  private StateLookUps(Recording recording, Symbols symbols) {
    this.recording = recording;
    this.symbols = symbols;
  }

  public static void register(Database database, Recording recording, Symbols symbols)
      throws SQLException {
    for (ScalarFunction function : new StateLookUps(recording, symbols).functions()) {
      database.register(function);
    }
  }

  private List<ScalarFunction> functions() {
    List<SqlType.Simple> range = List.of(BIGINT, BIGINT, BIGINT);
    return List.of(
        lookUp("copal_symbol_address", List.of(VARCHAR), BIGINT, this::symbolAddress),
        lookUp("copal_module_address", List.of(VARCHAR, BIGINT), BIGINT, this::moduleAddress),
        lookUp("copal_register_at", List.of(VARCHAR, BIGINT), BIGINT, this::registerAt),
        lookUp("copal_registers_at", List.of(BIGINT), REGISTER_ROWS.listType(), this::registersAt),
        lookUp("copal_value_at", range, BIGINT, this::valueAt),
        lookUp("copal_memory_at", range, BLOB, this::memoryAt),
        lookUp("copal_string_at", List.of(BIGINT, BIGINT), VARCHAR, this::stringAt),
        new ScalarFunction("copal_signed", List.of(BIGINT, BIGINT), BIGINT, StateLookUps::signed),
        new ScalarFunction(
            "copal_as_double",
            List.of(BIGINT),
            DOUBLE,
            given -> Double.longBitsToDouble(given.getLong(0))));
  }

  public static ScalarFunction lookUp(
      String name, List<SqlType.Simple> parameters, SqlType result, ScalarFunction.Body body) {
    return new ScalarFunction(
        name,
        parameters,
        ThreadArguments.PARAMETERS,
        result,
        given -> {
          try {
            return body.apply(given);
          } catch (IllegalArgumentException badQuestion) {
            throw new SQLException(badQuestion.getMessage(), badQuestion);
          }
        });
  }

  private long symbolAddress(Arguments given) throws SQLException {
    ThreadArguments named = new ThreadArguments(recording, given, 1);
    return symbols.addressOfSymbol(given.getString(0), named.lastImage().pid(), named.anyTid());
  }

  private long moduleAddress(Arguments given) throws SQLException {
    int pid = new ThreadArguments(recording, given, 2).lastImage().pid();
    return symbols.addressOf(given.getString(0), given.getLong(1), pid);
  }

  private @Nullable Long registerAt(Arguments given) throws SQLException {
    RegisterPart part = RegisterPart.named(given.getString(0));
    ThreadState state = new ThreadArguments(recording, given, 2).registers(given.getLong(1));
    return state == null ? null : part.valueIn(state);
  }

  private List<?> registersAt(Arguments given) throws SQLException {
    ThreadState state = new ThreadArguments(recording, given, 1).registers(given.getLong(0));
    List<RegisterRow> rows = new ArrayList<>();
    if (state != null) {
      ByteBuffer rip = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
      rows.add(new RegisterRow("rip", rip.putLong(state.rip()).array()));
      for (Register register : Register.on(recording.trace().manifest().vectorBytes())) {
        rows.add(new RegisterRow(register.name(), register.bytes(state.slots())));
      }
    }
    return REGISTER_ROWS.list(rows);
  }

  private @Nullable Long valueAt(Arguments given) throws SQLException {
    if (WriteLookUps.positive(given.getLong(1)) > Long.BYTES) {
      return null;
    }
    byte[] bytes = memoryAt(given);
    return bytes == null ? null : KernelWrites.valueOf(bytes);
  }

  private byte @Nullable [] memoryAt(Arguments given) throws SQLException {
    long size = given.getLong(1);
    long time = given.getLong(2);
    if (size < 0 || size > MOST_BYTES) {
      throw new SQLException("the size must be from 0 to " + MOST_BYTES + ", not " + size);
    }
    int space = new ThreadArguments(recording, given, 3).space(time);
    MemoryBytes read = recording.memory().read(space, given.getLong(0), (int) size, time);
    return read.allKnown() ? read.bytes() : null;
  }

  private @Nullable String stringAt(Arguments given) throws SQLException {
    long time = given.getLong(1);
    int space = new ThreadArguments(recording, given, 2).space(time);
    GuestStrings.Found found =
        GuestStrings.read(recording.memory(), space, given.getLong(0), MOST_BYTES, time);
    if (found.bytes().size() == MOST_BYTES) {
      throw new SQLException("the string is longer than " + MOST_BYTES + " bytes");
    }
    return found.terminated() ? found.bytes().toString() : null;
  }

  private static long signed(Arguments given) throws SQLException {
    long size = given.getLong(1);
    if (size < 1 || size > Long.BYTES) {
      throw new SQLException("the size must be from 1 to 8, not " + size);
    }
    int dropped = Long.SIZE - (int) size * Byte.SIZE;
    return given.getLong(0) << dropped >> dropped;
  }
}
