package dev.copal.sql.duckdb;

import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The arguments of one call. A getter must match its parameter's type, and fails on NULL. */
public final class Arguments {
  private final @Nullable Object[] values;

  Arguments(@Nullable Object[] values) {
    this.values = values;
  }

  public boolean isNull(int index) {
    return values[index] == null;
  }

  /** A BIGINT or an INTEGER. */
  public long getLong(int index) {
    return (Long) get(index);
  }

  public OptionalLong getOptionalLong(int index) {
    return isNull(index) ? OptionalLong.empty() : OptionalLong.of(getLong(index));
  }

  public boolean getBoolean(int index) {
    return (Boolean) get(index);
  }

  public String getString(int index) {
    return (String) get(index);
  }

  public byte[] getBytes(int index) {
    return (byte[]) get(index);
  }

  private Object get(int index) {
    return Objects.requireNonNull(values[index], "the argument is NULL");
  }
}
