package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.Program;
import dev.copal.program.addresses.Pointee;
import dev.copal.program.addresses.Provenance;
import dev.copal.program.heap.Allocation;
import dev.copal.program.heap.Heap;
import dev.copal.program.origin.Place;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.lookups.ThreadArguments;
import dev.copal.sql.lookups.ThreadAtTime;
import dev.copal.sql.tables.Columns;
import dev.copal.sql.tables.Columns.Partitions;
import dev.copal.trace.model.Register;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;

/** {@code allocations}, {@code allocation_at} and {@code symbolize}. */
final class HeapTables {
  private static final long INSTRUCTIONS_A_BLOCK = 2000;

  private static final Columns<Allocation> COLUMNS =
      new Columns<Allocation>()
          .integer("pid", row -> row.thread().pid())
          .integer("address", Allocation::address)
          .integer("size", Allocation::size)
          .integer("time", Allocation::time)
          .integer("free_time", row -> Columns.endTime(row.freeTime()))
          .text("caller", row -> row.caller().function())
          .text("file", row -> row.caller().file())
          .integer("line", row -> Columns.line(row.caller().line()))
          .text("free_caller", row -> row.freeCaller().function())
          .text("free_file", row -> row.freeCaller().file())
          .integer("free_line", row -> Columns.line(row.freeCaller().line()));

  private HeapTables() {}

  static void register(Database database, Program program) throws SQLException {
    Recording recording = program.recording();
    Heap heap = program.heap();
    long estimate = recording.trace().instructions() / INSTRUCTIONS_A_BLOCK;
    database.register(
        COLUMNS.table("copal_allocations", estimate, _ -> Partitions.later(heap::all)));
    database.register(
        new ScalarFunction(
            "copal_allocation_at",
            List.of(BIGINT, BIGINT),
            ThreadArguments.PARAMETERS,
            COLUMNS.listType(),
            arguments -> {
              long time = arguments.getLong(1);
              int space = new ThreadArguments(recording, arguments, 2).space(time);
              Allocation block = heap.at(space, arguments.getLong(0), time);
              return COLUMNS.list(block == null ? List.of() : List.of(block));
            }));
    // Unlike allocation_at, this has no block whose memory has become a stack or a library.
    database.register(
        new ScalarFunction(
            "copal_block_holding",
            List.of(BIGINT, BIGINT),
            ThreadArguments.PARAMETERS,
            COLUMNS.listType(),
            arguments -> {
              long address = arguments.getLong(0);
              long time = arguments.getLong(1);
              ProcessImage image = new ThreadArguments(recording, arguments, 2).program(time);
              return COLUMNS.list(
                  program.addresses().at(image, address, time) instanceof Pointee.NearBlock near
                          && near.block().equals(heap.at(image.space(), address, time))
                      ? List.of(near.block())
                      : List.of());
            }));
    // copal_block_of_pointer(pointer, time, pid, tid, address, register): it is held in one of the
    // last two.
    database.register(
        new ScalarFunction(
            "copal_block_of_pointer",
            List.of(BIGINT, BIGINT),
            List.of(BIGINT, BIGINT, BIGINT, VARCHAR),
            COLUMNS.listType(),
            arguments -> {
              long time = arguments.getLong(1);
              ThreadAtTime at = new ThreadArguments(recording, arguments, 2).at(time);
              OptionalLong address = arguments.getOptionalLong(4);
              Place holder =
                  address.isPresent()
                      ? new Place.InMemory(at.space(), address.getAsLong(), Long.BYTES)
                      : new Place.InRegister(
                          at.tid(),
                          Objects.requireNonNullElse(
                              Register.named(arguments.getString(5)), Place.RIP),
                          0,
                          Long.BYTES);
              Allocation block =
                  Provenance.blockOf(program, at.space(), arguments.getLong(0), holder, time);
              return COLUMNS.list(block == null ? List.of() : List.of(block));
            }));
    database.register(
        new ScalarFunction(
            "copal_symbolize",
            List.of(BIGINT, BIGINT),
            ThreadArguments.PARAMETERS,
            VARCHAR,
            arguments -> {
              long time = arguments.getLong(1);
              ProcessImage image = new ThreadArguments(recording, arguments, 2).program(time);
              Pointee found = program.addresses().at(image, arguments.getLong(0), time);
              return found instanceof Pointee.Unmapped ? null : Narrator.symbolic(found);
            }));
  }
}
