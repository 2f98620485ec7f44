package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.BOOLEAN;
import static dev.copal.sql.duckdb.SqlType.Simple.DOUBLE;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.program.Program;
import dev.copal.program.names.Symbols;
import dev.copal.program.values.Expressions;
import dev.copal.program.values.MemberWrite;
import dev.copal.sql.duckdb.Arguments;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.duckdb.SqlType;
import dev.copal.sql.lookups.StateLookUps;
import dev.copal.sql.lookups.ThreadArguments;
import dev.copal.sql.lookups.ThreadAtTime;
import dev.copal.sql.tables.Columns;
import dev.copal.trace.model.GuestThread;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** {@code eval} and its numeric forms, {@code fields} and {@code history_of}. */
final class ExpressionFunctions {
  private static final int PID_AT = 3;

  private static final Columns<Expressions.Field> FIELDS =
      new Columns<Expressions.Field>()
          .text("name", Expressions.Field::name)
          .text("type", Expressions.Field::type)
          .text("value", Expressions.Field::value)
          .integer("address", row -> Columns.orNull(row.address()))
          .integer("size", row -> row.size() == 0 ? null : row.size())
          .text("expression", Expressions.Field::expression);

  private static final Columns<Expressions.Field> NODES =
      FIELDS
          .text("encoding", row -> row.encoding().name().toLowerCase(Locale.ROOT))
          .with("opens", BOOLEAN, Expressions.Field::opens)
          .integer("first_bit", row -> row.bits() == null ? null : row.bits().offset())
          .integer("bits", row -> row.bits() == null ? null : row.bits().width());

  private static final Columns<Expressions.Lifetime> LIFETIME =
      new Columns<Expressions.Lifetime>()
          .integer("from_time", Expressions.Lifetime::fromTime)
          .integer("to_time", row -> Columns.endTime(row.toTime()));

  /** How many members or elements the viewer's tree lists. */
  private static final int MOST_NODES = 200;

  /** Is given the expression, where it is read, and all the arguments. */
  private interface Body {
    @Nullable Object apply(String expression, Expressions.Context context, Arguments given);
  }

  private ExpressionFunctions() {}

  static void register(Database database, Program program) throws SQLException {
    Expressions expressions = program.expressions();
    Columns<MemberWrite> writes = writeColumns(program.symbols());
    registerForViewer(database, program);
    database.register(
        function(
            program, "copal_eval", VARCHAR, (text, context, _) -> expressions.text(text, context)));
    database.register(
        function(
            program,
            "copal_eval_digits",
            VARCHAR,
            (text, context, _) ->
                switch (expressions.number(text, context)) {
                  case null -> null;
                  case Double real ->
                      Double.isFinite(real) ? new BigDecimal(real).toBigInteger().toString() : null;
                  case Number integer -> integer.toString();
                }));
    database.register(
        function(
            program,
            "copal_eval_double",
            DOUBLE,
            (text, context, _) ->
                Optional.ofNullable(expressions.number(text, context))
                    .map(Number::doubleValue)
                    .orElse(null)));
    database.register(
        function(
            program,
            "copal_fields",
            FIELDS.listType(),
            (text, context, _) -> FIELDS.list(expressions.fields(text, context))));
    database.register(
        function(
            program,
            "copal_history_of",
            writes.listType(),
            (text, context, given) -> {
              boolean oneThread = given.getOptionalLong(PID_AT + 1).isPresent();
              return writes.list(
                  expressions.history(
                      text,
                      context,
                      oneThread || given.getOptionalLong(PID_AT).isPresent(),
                      oneThread));
            }));
  }

  private static void registerForViewer(Database database, Program program) throws SQLException {
    Expressions expressions = program.expressions();
    database.register(
        function(
            program,
            "copal_node",
            NODES.listType(),
            (text, context, _) -> NODES.list(List.of(expressions.describe(text, context)))));
    database.register(
        function(
            program,
            "copal_children",
            NODES.listType(),
            (text, context, _) -> NODES.list(expressions.fields(text, context, MOST_NODES))));
    database.register(
        function(
            program,
            "copal_address_in",
            BIGINT,
            (text, context, _) -> expressions.addressIn(text, context)));
    // copal_lifetime(address, size, time, pid, tid)
    database.register(
        StateLookUps.lookUp(
            "copal_lifetime",
            List.of(BIGINT, BIGINT, BIGINT),
            LIFETIME.listType(),
            given -> {
              ThreadAtTime at =
                  new ThreadArguments(program.recording(), given, PID_AT).at(given.getLong(2));
              GuestThread thread = new GuestThread(at.pid(), at.tid(), at.space());
              return LIFETIME.list(
                  List.of(
                      expressions.lifetime(given.getLong(0), given.getLong(1), thread, at.time())));
            }));
  }

  private static Columns<MemberWrite> writeColumns(Symbols symbols) {
    return new Columns<MemberWrite>()
        .integer("time", row -> row.write().time())
        .integer("pid", row -> row.write().tick().thread().pid())
        .integer("tid", row -> row.write().tick().thread().tid())
        .text("function", row -> symbols.of(row.write().tick()).function())
        .text("file", row -> symbols.of(row.write().tick()).file())
        .integer("line", row -> Columns.line(symbols.of(row.write().tick()).line()))
        .text("member", MemberWrite::member)
        .text("old_value", MemberWrite::oldValue)
        .text("new_value", MemberWrite::newValue)
        .with("number", DOUBLE, MemberWrite::number);
  }

  private static ScalarFunction function(Program program, String name, SqlType result, Body body) {
    return StateLookUps.lookUp(
        name,
        List.of(VARCHAR, BIGINT, BIGINT),
        result,
        given -> {
          ThreadAtTime at =
              new ThreadArguments(program.recording(), given, PID_AT).at(given.getLong(1));
          return body.apply(
              given.getString(0),
              new Expressions.Context(
                  new GuestThread(at.pid(), at.tid(), at.space()), at.time(), given.getLong(2)),
              given);
        });
  }
}
