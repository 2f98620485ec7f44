package dev.copal.program.values;

import dev.copal.symbols.containers.Containers;
import dev.copal.symbols.containers.Contents;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.eval.Part;
import dev.copal.symbols.print.ValuePrinter;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.Value;
import dev.copal.symbols.values.Variable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A value in a tree of variables. Nothing is read until it is asked for.
 *
 * @param expression which gives it in its frame; null if none can
 */
public record ValueNode(String name, Value value, @Nullable String expression) {
  /** A list of parts is whole in memory. */
  private static final int MOST_PARTS = 10_000;

  private static final Pattern NAME = Pattern.compile("[\\p{L}_][\\p{L}\\w]*");

  /**
   * A node for each of a frame's variables. One that another of its name hides has no expression,
   * nor has one with a name such as Go's {@code ~r0}.
   */
  public static List<ValueNode> of(List<Variable> variables) {
    Map<String, Integer> visible = new HashMap<>();
    for (int i = 0; i < variables.size(); i++) {
      // The parameters come first, but any block is inside them.
      visible.merge(
          variables.get(i).name(), i, (old, next) -> variables.get(old).parameter() ? next : old);
    }
    return IntStream.range(0, variables.size())
        .mapToObj(
            i -> {
              String name = variables.get(i).name();
              boolean named = visible.getOrDefault(name, i) == i && NAME.matcher(name).matches();
              return new ValueNode(name, variables.get(i).value(), named ? name : null);
            })
        .toList();
  }

  public String text() {
    return ValuePrinter.print(value.plain());
  }

  public String type() {
    return value.typeName();
  }

  /** Where it is, or for a pointer, where it points. */
  public OptionalLong memory() {
    Value plain = value.plain();
    return plain.kind() == Value.Kind.POINTER ? plain.target().address() : plain.address();
  }

  /** Whether it has members, elements or a target. */
  public boolean opens() {
    try {
      return !(value.location() instanceof Location.Missing)
          && Part.of(value, "x").findFirst().isPresent();
    } catch (Unavailable | IllegalArgumentException e) {
      return false;
    }
  }

  /** How many elements it has, if it is an array or a container that has them in order; else 0. */
  public long length() {
    try {
      Value plain = value.plain();
      return plain.kind() == Value.Kind.ARRAY
          ? ArrayShape.of(plain).length()
          : Containers.of(plain) instanceof Contents.Elements elements ? elements.count() : 0;
    } catch (Unavailable e) {
      return 0;
    }
  }

  /** Some of its parts. If they end early, the last is named {@code ...} and says why. */
  public List<ValueNode> parts(long first, long count) {
    List<ValueNode> parts = new ArrayList<>();
    try {
      Part.of(value, Objects.requireNonNullElse(expression, "x"))
          .skip(first)
          .limit(Math.min(count, MOST_PARTS + 1))
          .forEachOrdered(
              part -> {
                if (parts.size() == MOST_PARTS) {
                  throw Unavailable.because("more than " + MOST_PARTS + " elements");
                }
                parts.add(
                    new ValueNode(
                        part.name(), part.value(), expression == null ? null : part.expression()));
              });
    } catch (Unavailable e) {
      parts.add(
          new ValueNode("...", value.other(DataType.Builtin.INT, new Location.Missing(e)), null));
    }
    return parts;
  }
}
