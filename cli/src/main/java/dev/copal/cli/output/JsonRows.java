package dev.copal.cli.output;

import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A JSON array of objects, one to a line. */
final class JsonRows implements RowWriter {
  private final Writer out;
  private final boolean hex;
  private final List<String> keys = new ArrayList<>();

  private boolean empty = true;

  JsonRows(Writer out, List<String> names, boolean hex) {
    this.out = out;
    this.hex = hex;
    // A join repeats names, and a parser would keep only one: the second "time" is "time_1".
    Set<String> taken = new HashSet<>();
    for (String name : names) {
      String key = name;
      for (int copy = 1; taken.contains(key) || (copy > 1 && names.contains(key)); copy++) {
        key = name + "_" + copy;
      }
      taken.add(key);
      keys.add(key);
    }
  }

  @Override
  public void row(@Nullable Object[] values) throws IOException {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    for (int column = 0; column < values.length; column++) {
      row.put(keys.get(column), values[column]);
    }
    out.append(empty ? "[" : ",\n ").append(ValueText.json(row, hex));
    empty = false;
  }

  @Override
  public void finish() throws IOException {
    out.write(empty ? "[]\n" : "]\n");
  }
}
