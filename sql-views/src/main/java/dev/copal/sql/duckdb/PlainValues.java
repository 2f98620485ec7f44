package dev.copal.sql.duckdb;

import java.sql.Array;
import java.sql.Blob;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.duckdb.DuckDBStruct;
import org.jspecify.annotations.Nullable;

/** Turns the driver's objects for BLOBs and nested values into plain Java ones. */
public final class PlainValues {
  private PlainValues() {}

  /** A BLOB becomes a byte[], a list a List, and a struct or map an ordered Map. */
  public static @Nullable Object plain(@Nullable Object value) throws SQLException {
    return switch (value) {
      case null -> null;
      case Number _, String _ -> value;
      case Blob blob ->
          blob.length() == 0 ? new byte[0] : blob.getBytes(1, Math.toIntExact(blob.length()));
      case Array array -> plainList((Object[]) array.getArray());
      case DuckDBStruct struct -> plain(struct.getMap());
      case Map<?, ?> map -> {
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
          entries.put(plain(entry.getKey()), plain(entry.getValue()));
        }
        yield entries;
      }
      default -> value;
    };
  }

  private static List<@Nullable Object> plainList(Object[] values) throws SQLException {
    List<@Nullable Object> elements = new ArrayList<>(values.length);
    for (Object value : values) {
      elements.add(plain(value));
    }
    return elements;
  }
}
