package dev.copal.viewer;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.copal.sql.duckdb.PlainValues;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A result as {@code {"columns", "types", "rows", "more"}}. Bytes are hex, and an integer that
 * JavaScript would round is a string.
 */
final class ResultJson {
  private static final int EXACT_BITS = 53;
  private static final int LONGEST_TEXT = 1 << 14;

  private ResultJson() {}

  /** What a statement without rows gives. */
  static JsonObject none() {
    return result(new JsonArray(), new JsonArray(), new JsonArray(), false);
  }

  static JsonObject of(ResultSet source, int mostRows) throws SQLException {
    ResultSetMetaData metadata = source.getMetaData();
    JsonArray columns = new JsonArray();
    JsonArray types = new JsonArray();
    for (int column = 1; column <= metadata.getColumnCount(); column++) {
      columns.add(metadata.getColumnLabel(column));
      types.add(metadata.getColumnTypeName(column));
    }
    JsonArray rows = new JsonArray();
    boolean more;
    while ((more = source.next()) && rows.size() < mostRows) {
      JsonArray row = new JsonArray();
      for (int column = 1; column <= columns.size(); column++) {
        row.add(value(PlainValues.plain(source.getObject(column))));
      }
      rows.add(row);
    }
    return result(columns, types, rows, more);
  }

  private static JsonObject result(
      JsonArray columns, JsonArray types, JsonArray rows, boolean more) {
    JsonObject result = new JsonObject();
    result.add("columns", columns);
    result.add("types", types);
    result.add("rows", rows);
    result.addProperty("more", more);
    return result;
  }

  private static JsonElement value(@Nullable Object value) {
    return switch (value) {
      case null -> JsonNull.INSTANCE;
      case Boolean truth -> new JsonPrimitive(truth);
      case Long _, Integer _, Short _, Byte _ ->
          value(BigInteger.valueOf(((Number) value).longValue()));
      case BigInteger integer when integer.bitLength() < EXACT_BITS ->
          new JsonPrimitive(integer.longValue());
      case Double real when Double.isFinite(real) -> new JsonPrimitive(real);
      case byte[] bytes ->
          text(HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, LONGEST_TEXT)));
      case List<?> list -> {
        JsonArray array = new JsonArray();
        list.forEach(element -> array.add(value(element)));
        yield array;
      }
      case Map<?, ?> map -> {
        JsonObject object = new JsonObject();
        map.forEach((key, element) -> object.add(String.valueOf(key), value(element)));
        yield object;
      }
      default -> text(value.toString());
    };
  }

  private static JsonPrimitive text(String text) {
    return new JsonPrimitive(
        text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "…" : text);
  }
}
