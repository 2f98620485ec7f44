package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.BLOB;
import static dev.copal.sql.duckdb.SqlType.Simple.BOOLEAN;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.index.Recording;
import dev.copal.program.Program;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Origins;
import dev.copal.program.origin.Place;
import dev.copal.sql.duckdb.Arguments;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.duckdb.SqlType;
import dev.copal.sql.lookups.RegisterPart;
import dev.copal.sql.lookups.ThreadArguments;
import dev.copal.sql.lookups.ThreadAtTime;
import dev.copal.sql.tables.Columns;
import dev.copal.trace.model.Register;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** {@code origin} and {@code register_origin}. */
final class OriginTables {
  private static final Columns<Input> INPUTS =
      new Columns<Input>()
          .text("register", Input::name)
          .integer("address", input -> address(input.place()))
          .integer("size", input -> input.place().size())
          .integer(
              "value",
              input ->
                  input.bytes() == null || input.bytes().length > Long.BYTES
                      ? null
                      : input.value());

  private record Row(int number, OriginStep step, SourcePlace source, long sources) {
    Place.@Nullable InRegister register() {
      return step.place() instanceof Place.InRegister part ? part : null;
    }

    byte @Nullable [] bytes() {
      return step.bytes().length == 0 ? null : step.bytes();
    }
  }

  private final Recording recording;
  private final Symbols symbols;
  private final Origins origins;
  private final Columns<Row> columns;

  private OriginTables(Program program) {
    recording = program.recording();
    symbols = program.symbols();
    origins = program.origins();
    columns =
        new Columns<Row>()
            .integer("step", Row::number)
            .integer("time", row -> row.step.time())
            .integer("pc", row -> row.step.tick().pc())
            .text("function", row -> row.source.function())
            .text("file", row -> row.source.file())
            .integer("line", row -> Columns.line(row.source.line()))
            .text("instruction", row -> row.step.instruction())
            .text("kind", row -> row.step.kind().name().toLowerCase(Locale.ROOT))
            .text(
                "register", row -> row.register() == null ? null : row.register().register().name())
            .integer("address", row -> address(row.step.place()))
            .integer("size", row -> row.step.place().size())
            .integer(
                "value",
                row ->
                    row.bytes() == null || row.bytes().length > Long.BYTES
                        ? null
                        : row.step.value())
            .text("note", row -> row.step.note())
            .with("inputs", INPUTS.listType(), this::inputs)
            .with("is_source", BOOLEAN, row -> row.step.kind().isSource())
            .integer("sources", Row::sources)
            .integer("first_byte", row -> row.step.firstByte())
            .integer(
                "register_byte", row -> row.register() == null ? null : row.register().firstByte())
            .with("bytes", BLOB, Row::bytes)
            .integer("skipped", row -> row.step.skipped())
            .integer("pid", row -> row.step.tick().thread().pid())
            .integer("tid", row -> row.step.tick().thread().tid())
            .text("module", row -> row.source.module());
  }

  static void register(Database database, Program program) throws SQLException {
    OriginTables tables = new OriginTables(program);
    SqlType rows = tables.columns.listType();
    database.register(
        new ScalarFunction(
            "copal_origin",
            List.of(BIGINT, BIGINT, BIGINT),
            List.of(BIGINT, BIGINT, BIGINT, BIGINT),
            rows,
            tables::ofMemory));
    database.register(
        new ScalarFunction(
            "copal_register_origin",
            List.of(VARCHAR, BIGINT),
            List.of(BIGINT, BIGINT, BIGINT, BIGINT, BIGINT, BIGINT),
            rows,
            tables::ofRegister));
  }

  private List<?> ofMemory(Arguments given) throws SQLException {
    long time = given.getLong(2);
    int space = new ThreadArguments(recording, given, 3).space(time);
    return rows(
        new Place.InMemory(space, given.getLong(0), size(given.getLong(1))), time, given, 5);
  }

  private List<?> ofRegister(Arguments given) throws SQLException {
    RegisterPart part = RegisterPart.named(given.getString(0));
    ThreadAtTime subject = new ThreadArguments(recording, given, 2).at(given.getLong(1));
    Register register = part.slot() == RegisterPart.RIP ? Place.RIP : Register.at(part.slot());
    boolean x87 = register.name().startsWith("st");
    int size =
        size(given.getOptionalLong(4).orElse(x87 ? register.size() : part.bits() / Byte.SIZE));
    long firstByte = given.getOptionalLong(5).orElse(part.shift() / Byte.SIZE);
    return rows(
        new Place.InRegister(
            subject.tid(), register, Math.clamp(firstByte, -1, register.size()), size),
        subject.time(),
        given,
        6);
  }

  private static int size(long size) throws SQLException {
    if (size < 1 || size > Origins.MOST_BYTES) {
      throw new SQLException("the size must be from 1 to " + Origins.MOST_BYTES + ", not " + size);
    }
    return (int) size;
  }

  private static int limit(String name, long value) throws SQLException {
    if (value < 1) {
      throw new SQLException(name + " must be at least 1, not " + value);
    }
    return Math.clamp(value, 1, Integer.MAX_VALUE);
  }

  private List<?> rows(Place place, long time, Arguments given, int limits) throws SQLException {
    int writes = limit("most_writes", given.getOptionalLong(limits).orElse(Origins.MOST_WRITES));
    int slices = limit("most_slices", given.getOptionalLong(limits + 1).orElse(Long.MAX_VALUE));
    List<OriginStep> steps;
    try {
      steps = origins.of(place, time, writes, slices);
    } catch (IllegalArgumentException outside) {
      throw new SQLException(outside.getMessage(), outside);
    }
    long sources =
        steps.stream().filter(s -> s.kind().isSource()).map(OriginStep::time).distinct().count();
    List<Row> rows = new ArrayList<>();
    for (OriginStep step : steps) {
      rows.add(new Row(rows.size(), step, step.source(symbols), sources));
    }
    return columns.list(rows);
  }

  private @Nullable List<?> inputs(Row row) {
    return row.step.kind() == OriginStep.Kind.COMPUTED
        ? INPUTS.list(origins.inputsOf(row.step.tick()))
        : null;
  }

  private static @Nullable Long address(Place place) {
    return place instanceof Place.InMemory memory ? memory.address() : null;
  }
}
