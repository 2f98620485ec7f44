package dev.copal.sql.effects;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.BLOB;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.sql.duckdb.Column;
import dev.copal.sql.duckdb.SqlType;
import java.util.Locale;

/** The columns that effect views are made of. */
enum EffectColumn {
  TIME(BIGINT),
  PID(BIGINT),
  TID(BIGINT),
  PC(BIGINT),
  MODULE(VARCHAR),
  FUNCTION(VARCHAR),
  FILE(VARCHAR),
  LINE(BIGINT),
  INSTRUCTION(VARCHAR),
  REGISTER(VARCHAR),
  ADDRESS(BIGINT),
  SIZE(BIGINT),
  VALUE(BIGINT),
  BYTES(BLOB),
  SOURCE(VARCHAR);

  private final SqlType.Simple type;

  EffectColumn(SqlType.Simple type) {
    this.type = type;
  }

  static EffectColumn of(Column column) {
    return valueOf(column.name().toUpperCase(Locale.ROOT));
  }

  /** Whether it depends on the instruction or kernel step that a row comes from. */
  boolean isOfSite() {
    return switch (this) {
      case PC, MODULE, FUNCTION, FILE, LINE, INSTRUCTION, SOURCE -> true;
      case TIME, PID, TID, REGISTER, ADDRESS, SIZE, VALUE, BYTES -> false;
    };
  }

  Column column() {
    return new Column(name().toLowerCase(Locale.ROOT), type);
  }
}
