package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.BLOB;

import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.lookups.ThreadArguments;
import dev.copal.sql.tables.Columns;
import dev.copal.x86.Disassembler;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;

/** {@code instructions_at}. */
final class Listings {
  private static final int LARGEST_SIZE = 1 << 20;

  private record Decoded(
      Disassembler.Line line, long start, MemoryBytes memory, SourcePlace place) {
    int offset() {
      return (int) (line.address() - start);
    }

    int end() {
      return offset() + line.length();
    }
  }

  private Listings() {}

  static ScalarFunction instructionsAt(Recording recording, Symbols symbols) {
    Columns<Decoded> columns =
        new Columns<Decoded>()
            .integer("pc", row -> row.line().address())
            .text("instruction", row -> row.line().text())
            .with(
                "bytes",
                BLOB,
                row -> Arrays.copyOfRange(row.memory().bytes(), row.offset(), row.end()))
            .text("module", row -> row.place().module())
            .text("function", row -> row.place().function())
            .text("file", row -> row.place().file())
            .integer("line", row -> Columns.line(row.place().line()));
    return new ScalarFunction(
        "copal_instructions_at",
        List.of(BIGINT, BIGINT, BIGINT),
        ThreadArguments.PARAMETERS,
        columns.listType(),
        given -> {
          long address = given.getLong(0);
          long size = given.getLong(1);
          long time = given.getLong(2);
          if (size < 0 || size > LARGEST_SIZE) {
            throw new SQLException("the size must be from 0 to " + LARGEST_SIZE + ", not " + size);
          }
          int space = new ThreadArguments(recording, given, 3).space(time);
          MemoryBytes memory =
              recording
                  .memory()
                  .read(space, address, (int) size + Disassembler.LONGEST_INSTRUCTION, time);
          int known = memory.knownPrefix();
          return columns.list(
              Disassembler.listing(memory.bytes(), address).stream()
                  .map(
                      line ->
                          new Decoded(
                              line, address, memory, symbols.at(space, line.address(), time)))
                  .takeWhile(row -> row.offset() < size && row.end() <= known)
                  .toList());
        });
  }
}
