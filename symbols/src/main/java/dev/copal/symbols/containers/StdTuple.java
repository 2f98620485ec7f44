package dev.copal.symbols.containers;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code std::tuple}, which has a numbered base class for each element. */
final class StdTuple {
  private static final Pattern LEAF =
      Pattern.compile("(?:_Head_base|__tuple_leaf)<(\\d{1,4})\\D.*");
  private static final int MAX_DEPTH = 100;

  private StdTuple() {}

  static Contents of(Value tuple) {
    List<Value> elements = elementsIn(tuple);
    return Contents.Elements.indexed(elements.size(), index -> elements.get((int) index));
  }

  static List<Value> elementsIn(Value tuple) {
    Map<Integer, Value> elements = new TreeMap<>();
    collect(tuple, elements, 0);
    return List.copyOf(elements.values());
  }

  private static void collect(Value part, Map<Integer, Value> elements, int depth) {
    if (part.kind() != Value.Kind.STRUCTURE
        || part.definition().has(At.DECLARATION)
        || depth > MAX_DEPTH) {
      throw new Innards.UnknownLayout();
    }
    Matcher leaf = LEAF.matcher(String.valueOf(part.definition().name()));
    for (Member member : Member.of(part)) {
      if (leaf.matches()) {
        elements.put(Integer.valueOf(leaf.group(1)), member.value());
      } else {
        collect(member.value(), elements, depth + 1);
      }
    }
  }
}
