package dev.copal.sql.tables;

import static dev.copal.sql.duckdb.SqlType.Simple.BOOLEAN;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.base.ByteString;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.SystemCalls;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.memory.MappingLife;
import dev.copal.program.Program;
import dev.copal.program.syscalls.SyscallTexts;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.duckdb.SqlType;
import dev.copal.sql.duckdb.TableFunction;
import dev.copal.sql.effects.SegmentChoice;
import dev.copal.sql.tables.Columns.Partitions;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * System calls, signals, processes, threads and mappings. All come from the journal, but for a
 * call's text and path.
 */
public final class KernelTables {
  private static final int SYSCALL_ARGUMENTS = 6;
  private static final long FEW_ROWS = 100;
  private static final int SI_KERNEL = 0x80;

  private record Delivery(Timed when, Change.Signal signal) {}

  private KernelTables() {}

  public static void register(Database database, Program program) throws SQLException {
    Recording recording = program.recording();
    database.register(syscalls(program));
    database.register(syscallText(program));
    database.register(signals(recording));
    database.register(faultAddress(program));
    database.register(processes(recording));
    database.register(threads(program));
    database.register(mappings(recording));
  }

  private static TableFunction syscalls(Program program) {
    Recording recording = program.recording();
    Trace trace = recording.trace();
    Columns<SystemCall> columns =
        new Columns<SystemCall>()
            .integer("time", call -> call.time() < trace.startTime() ? null : call.time())
            .integer("end_time", call -> Columns.endTime(call.endTime()))
            .integer("pid", call -> call.thread().pid())
            .integer("tid", call -> call.thread().tid())
            .text("name", call -> call.entry().name());
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++) {
      int place = i;
      columns = columns.integer("arg" + place, call -> call.entry().arguments()[place]);
    }
    return columns
        .integer("result", call -> call.exit() == null ? null : call.exit().result())
        .with("writes_known", BOOLEAN, call -> call.exit() == null || call.exit().writesKnown())
        .text("text", program.syscallTexts()::text)
        .text("path", program.syscallTexts()::path)
        .text("error", SyscallTexts::error)
        .integer("duration_ns", call -> Columns.orNull(program.realTime().nanosOf(call)))
        .table(
            "copal_syscalls",
            FEW_ROWS * trace.segments().size(),
            filter ->
                partitions(recording.systemCalls(), SegmentChoice.byTime(trace, filter, "time")));
  }

  /** For the viewer, which wants the texts of a few calls out of many. */
  private static ScalarFunction syscallText(Program program) {
    return new ScalarFunction(
        "copal_syscall_text",
        List.of(SqlType.Simple.BIGINT),
        VARCHAR,
        given -> {
          SystemCall call = program.recording().systemCalls().at(given.getLong(0));
          return call == null ? null : program.syscallTexts().text(call);
        });
  }

  /** The calls that were under way as the trace starts, and then those of some segments. */
  public static Partitions<SystemCall> partitions(SystemCalls calls, BitSet segments) {
    Partitions<SystemCall> inside = Partitions.of(segments, calls::enteredIn);
    return new Partitions<>(
        inside.count() + 1,
        place -> place == 0 ? calls.enteredEarlier() : inside.rows().apply(place - 1));
  }

  private static TableFunction signals(Recording recording) {
    return new Columns<Delivery>()
        .integer("time", row -> row.when().time())
        .integer("pid", row -> row.when().thread().pid())
        .integer("tid", row -> row.when().thread().tid())
        .text("name", row -> row.signal().name())
        .integer("pc", row -> row.when().pc())
        .integer("address", row -> row.signal().fault() ? row.signal().address() : null)
        .table("copal_signals", FEW_ROWS, _ -> Partitions.of(deliveries(recording.trace())));
  }

  /**
   * For the viewer. The kernel gives 0 for a fault that it has no address for, as with a wild
   * pointer.
   */
  private static ScalarFunction faultAddress(Program program) {
    return new ScalarFunction(
        "copal_fault_address",
        List.of(SqlType.Simple.BIGINT),
        SqlType.Simple.BIGINT,
        given -> {
          Timed timed = program.schedule().signals().get(given.getLong(0));
          return timed != null
                  && timed.change() instanceof Change.Signal signal
                  && signal.fault()
                  && signal.code() != SI_KERNEL
              ? signal.address()
              : null;
        });
  }

  private static List<Delivery> deliveries(Trace trace) {
    List<Delivery> found = new ArrayList<>();
    for (Timed timed : trace.history()) {
      if (timed.change() instanceof Change.Signal signal) {
        found.add(new Delivery(timed, signal));
      }
    }
    return found;
  }

  private static TableFunction processes(Recording recording) {
    return new Columns<ProcessImage>()
        .integer("pid", ProcessImage::pid)
        .integer("parent_pid", image -> image.parentPid() == 0 ? null : image.parentPid())
        .text("executable", ProcessImage::executable)
        .with(
            "argv",
            new SqlType.ListOf(VARCHAR),
            image ->
                image.arguments().stream().map(bytes -> ByteString.of(bytes).toString()).toList())
        .integer("start_time", ProcessImage::startTime)
        .integer("end_time", image -> Columns.endTime(image.endTime()))
        .integer("exit_code", image -> orNull(image.exitCode()))
        .integer("signal", image -> orNull(image.signal()))
        .table("copal_processes", FEW_ROWS, _ -> Partitions.of(recording.processes().all()));
  }

  private static TableFunction threads(Program program) {
    Recording recording = program.recording();
    return new Columns<ThreadLife>()
        .integer("pid", ThreadLife::pid)
        .integer("tid", ThreadLife::tid)
        .integer("parent_tid", thread -> thread.parentTid() == 0 ? null : thread.parentTid())
        .integer("start_time", ThreadLife::startTime)
        .integer("end_time", thread -> Columns.endTime(thread.endTime()))
        .text("name", thread -> program.threadNames().last(thread))
        .table("copal_threads", FEW_ROWS, _ -> Partitions.of(recording.processes().threads()));
  }

  private static TableFunction mappings(Recording recording) {
    return new Columns<MappingLife>()
        .integer("pid", MappingLife::pid)
        .integer("start_address", life -> life.mapping().start())
        .integer("end_address", life -> life.mapping().end())
        .text("permissions", life -> permissions(life.mapping()))
        .text("path", life -> life.mapping().name().isEmpty() ? null : life.mapping().name())
        .integer("file_offset", life -> life.mapping().offset())
        .integer("start_time", MappingLife::startTime)
        .integer("end_time", life -> Columns.endTime(life.endTime()))
        .table("copal_mappings", FEW_ROWS, _ -> Partitions.of(recording.spaces().mappings()));
  }

  private static String permissions(Mapping mapping) {
    return (mapping.allows(Mapping.READ) ? "r" : "-")
        + (mapping.allows(Mapping.WRITE) ? "w" : "-")
        + (mapping.allows(Mapping.EXECUTE) ? "x" : "-")
        + (mapping.shared() ? "s" : "p");
  }

  private static @Nullable Integer orNull(OptionalInt value) {
    return value.isPresent() ? value.getAsInt() : null;
  }
}
