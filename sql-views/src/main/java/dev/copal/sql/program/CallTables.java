package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.BOOLEAN;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.base.Cache;
import dev.copal.index.Recording;
import dev.copal.program.Program;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.Callee;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.InstructionCounts;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.values.ValueNode;
import dev.copal.program.values.Values;
import dev.copal.program.values.Variables;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.duckdb.TableFunction;
import dev.copal.sql.effects.SegmentChoice;
import dev.copal.sql.effects.ThreadFilter;
import dev.copal.sql.lookups.ThreadArguments;
import dev.copal.sql.lookups.ThreadAtTime;
import dev.copal.sql.tables.Columns;
import dev.copal.sql.tables.Columns.Partitions;
import dev.copal.symbols.print.Locals;
import dev.copal.symbols.types.Local;
import dev.copal.symbols.values.FunctionFrame;
import dev.copal.symbols.values.Variable;
import dev.copal.trace.model.GuestThread;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** {@code calls}, {@code typed_result}, {@code stack_at} and {@code locals_at}. */
final class CallTables {
  private static final int ARGUMENTS = 6;
  private static final long INSTRUCTIONS_A_CALL = 50;

  private static final long BYTES_OF_A_CALL = 300;

  private record Numbered(int depth, StackFrame frame, boolean inlined) {
    StackFrame.@Nullable Activation activation() {
      return frame.activation();
    }
  }

  private record Described(Local local, Variables.@Nullable Held held, ValueNode node) {}

  private static final Columns<Numbered> FRAMES =
      new Columns<Numbered>()
          .integer("depth", Numbered::depth)
          .text("function", row -> row.frame().place().function())
          .integer("pc", row -> row.activation() == null ? null : row.activation().pc())
          .integer("sp", row -> row.activation() == null ? null : row.activation().sp())
          .text("file", row -> row.frame().place().file())
          .integer("line", row -> Columns.line(row.frame().place().line()))
          .text("module", row -> row.frame().place().module())
          .integer("call_time", row -> Columns.orNull(row.frame().callTime()));

  private static final Columns<Described> LOCALS =
      new Columns<Described>()
          .text("name", row -> row.local().name())
          .text("type", row -> row.local().type().name())
          .text("value", row -> row.local().value())
          .integer("address", row -> Columns.orNull(row.local().address()))
          .integer("size", row -> row.local().size() == 0 ? null : row.local().size())
          .with("parameter", BOOLEAN, row -> row.local().parameter())
          .text("register", row -> row.held() == null ? null : row.held().register())
          .integer("register_time", row -> row.held() == null ? null : row.held().time());

  private final Recording recording;
  private final Calls calls;
  private final InstructionCounts instructionCounts;
  private final Values values;

  /** Whoever asks for the calls of one segment is likely to be paging through it. */
  private final Cache<Integer, List<Calls.Entered>> paged;

  private CallTables(Program program) {
    recording = program.recording();
    calls = program.calls();
    instructionCounts = program.instructionCounts();
    values = program.values();
    paged = program.trace().budget().newCache(entered -> BYTES_OF_A_CALL * entered.size());
  }

  static void register(Database database, Program program) throws SQLException {
    CallTables tables = new CallTables(program);
    database.register(tables.calls());
    database.register(tables.typedResult());
    database.register(tables.stackAt("copal_stack_at", FRAMES));
    database.register(tables.localsAt("copal_locals_at", LOCALS));
    // The viewer needs a little more than those two give.
    database.register(
        tables.stackAt(
            "copal_frames_at",
            FRAMES
                .with("own", BOOLEAN, row -> row.frame().place().hasOwnSource())
                .with("inlined", BOOLEAN, Numbered::inlined)));
    database.register(
        tables.localsAt(
            "copal_variables_at",
            LOCALS
                .text(
                    "encoding",
                    row -> row.local().type().encoding().name().toLowerCase(Locale.ROOT))
                .text("expression", row -> row.node().expression())
                .with(
                    "opens",
                    BOOLEAN,
                    row -> row.node().expression() != null && row.node().opens())));
    database.register(new CallSpanTable(program).table());
    SegmentTables segments = new SegmentTables(program.recording(), program.calls());
    database.register(segments.slices());
    database.register(segments.turns());
  }

  private TableFunction calls() {
    Columns<Calls.Entered> columns =
        new Columns<Calls.Entered>()
            .integer("time", row -> row.call().time())
            .integer("end_time", row -> Columns.endTime(row.call().endTime()))
            .integer("parent_time", row -> parentTime(row.frame().parentTime()))
            .integer("pid", row -> row.call().thread().pid())
            .integer("tid", row -> row.call().thread().tid())
            .integer("depth", row -> row.frame().depth())
            .text("function", row -> row.call().callee().name())
            .integer("pc", row -> row.call().callee().pc())
            .text("caller", row -> calls.callSite(row.frame()).function())
            .text("file", row -> calls.callSite(row.frame()).file())
            .integer("line", row -> Columns.line(calls.callSite(row.frame()).line()));
    for (int i = 0; i < ARGUMENTS; i++) {
      int number = i;
      columns = columns.integer("arg" + number, row -> row.call().argument(number));
    }
    return columns
        .integer("result", row -> row.call().returned() ? row.call().result() : null)
        .text("arguments", values::arguments)
        .text("module", row -> calls.moduleOf(row.call()))
        .integer("instructions", row -> instructionCounts.of(row.call()))
        .table("copal_calls", recording.trace().instructions() / INSTRUCTIONS_A_CALL, this::plan);
  }

  private static @Nullable Long parentTime(long time) {
    return time == Call.NO_PARENT ? null : time;
  }

  private Partitions<Calls.Entered> plan(Filter filter) {
    Ranges times = filter.ranges("time");
    ThreadFilter threads = ThreadFilter.of(filter);
    Predicate<Call> wanted = call -> times.contains(call.time()) && threads.includes(call.thread());
    BitSet segments = SegmentChoice.byTime(recording.trace(), filter, "time");
    if (filter.mentions("function") || filter.mentions("pc")) {
      Map<Callee, Boolean> answers = new ConcurrentHashMap<>();
      Predicate<Callee> matches =
          callee ->
              filter.given("function", callee.name()).mayMatch("pc", callee.pc(), callee.pc());
      segments.and(calls.segmentsCalling(matches, segments));
      wanted = wanted.and(call -> answers.computeIfAbsent(call.callee(), matches::test));
    }
    Predicate<Call> chosen = wanted;
    if (segments.cardinality() > 1) {
      return Partitions.of(segments, segment -> calls.enteredIn(segment, chosen));
    }
    return Partitions.of(
        segments,
        segment ->
            paged.get(segment, _ -> calls.enteredIn(segment, _ -> true)).stream()
                .filter(entered -> chosen.test(entered.call()))
                .toList());
  }

  private ScalarFunction typedResult() {
    return new ScalarFunction(
        "copal_typed_result",
        List.of(BIGINT, BIGINT, BIGINT),
        List.of(),
        VARCHAR,
        arguments ->
            values.result(arguments.getLong(0), arguments.getLong(1), arguments.getLong(2)));
  }

  private ScalarFunction stackAt(String name, Columns<Numbered> columns) {
    return new ScalarFunction(
        name,
        List.of(BIGINT),
        ThreadArguments.PARAMETERS,
        columns.listType(),
        arguments -> {
          ThreadAtTime subject =
              new ThreadArguments(recording, arguments, 1).at(arguments.getLong(0));
          List<StackFrame> stack = calls.stackAt(subject.tid(), subject.time());
          return columns.list(
              IntStream.range(0, stack.size())
                  .mapToObj(
                      depth ->
                          new Numbered(
                              depth,
                              stack.get(depth),
                              depth + 1 < stack.size() && stack.get(depth + 1).inlineDepth() > 0))
                  .toList());
        });
  }

  private ScalarFunction localsAt(String name, Columns<Described> columns) {
    return new ScalarFunction(
        name,
        List.of(BIGINT, BIGINT),
        ThreadArguments.PARAMETERS,
        columns.listType(),
        arguments -> {
          ThreadAtTime subject =
              new ThreadArguments(recording, arguments, 2).at(arguments.getLong(0));
          long depth = arguments.getLong(1);
          List<StackFrame> stack = calls.stackAt(subject.tid(), subject.time());
          if (depth < 0 || depth >= stack.size()) {
            return List.of();
          }
          StackFrame frame = stack.get((int) depth);
          FunctionFrame scope =
              values.frame(
                  frame,
                  new GuestThread(subject.pid(), subject.tid(), subject.space()),
                  subject.time());
          List<Variable> variables = scope == null ? List.of() : scope.variables();
          List<ValueNode> nodes = ValueNode.of(variables);
          List<Described> rows = new ArrayList<>();
          for (int i = 0; i < variables.size(); i++) {
            Local local = Locals.describe(variables.get(i));
            rows.add(new Described(local, values.held(frame, local), nodes.get(i)));
          }
          return columns.list(rows);
        });
  }
}
