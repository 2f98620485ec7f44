package dev.copal.symbols.eval;

import dev.copal.symbols.containers.Containers;
import dev.copal.symbols.containers.Contents;
import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.print.ValuePrinter;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DynamicTypes;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A member or an element of a value.
 *
 * @param name as in {@code price}, {@code [2]} or {@code ["pear"]}
 * @param expression which gives it; null if none can, as for a key that is a structure
 */
public record Part(String name, Value value, @Nullable String expression) {
  private static final Pattern POSTFIX = Pattern.compile("[\\w:]+(\\.\\w+|->\\w+|\\[[^\\[\\]]*])*");
  private static final Pattern KEY = Pattern.compile("-?\\d+|[\\w:]+|\"[^\"\\\\]*\"");

  /**
   * Those of what an expression gave, looking through pointers. A number has none. The stream
   * throws {@link Unavailable} where a container cannot be read.
   */
  public static Stream<Part> of(Value given, String expression) {
    String whole =
        POSTFIX.matcher(expression.strip()).matches()
            ? expression.strip()
            : "(" + expression.strip() + ")";
    Value value = Access.container(given);
    Contents contents = Containers.of(value);
    boolean leads =
        contents == null
            ? value.kind() == Value.Kind.POINTER
            : contents instanceof Contents.Owned || contents instanceof Contents.Held;
    if (!leads) {
      return inside(DynamicTypes.of(value), whole, ".");
    }
    Value target = contents instanceof Contents.Held held ? held.value() : Access.unwrapped(value);
    if (target == null
        || target.kind() == Value.Kind.VOID
        || target.kind() == Value.Kind.CODE
        || target.address().orElse(1) == 0) {
      return Stream.empty();
    }
    return switch (target.kind()) {
      case STRUCTURE, ARRAY ->
          Containers.of(target) == null && target.kind() == Value.Kind.STRUCTURE
              ? inside(DynamicTypes.of(target), whole, "->")
              : inside(target, "(*" + whole + ")", ".");
      default -> Stream.of(new Part("*", target, "*" + whole));
    };
  }

  private static Stream<Part> inside(Value value, String whole, String dot) {
    return switch (Containers.of(value)) {
      case Contents.Elements elements -> numbered(elements.from().apply(0), 0, whole);
      case Contents.Entries entries -> entries.all().get().map(entry -> keyed(entry, whole));
      case Contents.Variant variant -> members(variant.fields(), whole + dot);
      case null ->
          switch (value.kind()) {
            case STRUCTURE -> members(value, whole + dot);
            case ARRAY -> {
              ArrayShape shape = ArrayShape.of(value);
              yield numbered(
                  LongStream.range(0, shape.length()).mapToObj(shape::element),
                  shape.dimension().first(),
                  whole);
            }
            default -> Stream.empty();
          };
      default -> Stream.empty();
    };
  }

  private static Stream<Part> members(Value structure, String prefix) {
    if (structure.definition().has(At.DECLARATION)) {
      throw Unavailable.because("incomplete type");
    }
    return Member.flattened(structure).stream()
        .map(
            member -> {
              String name = String.valueOf(member.name());
              return new Part(
                  name,
                  member.value(),
                  isVisible(member, structure)
                      ? prefix + (name.matches("\\w+") ? name : "'" + name + "'")
                      : null);
            });
  }

  /** Another member of the same name may hide it. */
  private static boolean isVisible(Member member, Value structure) {
    try {
      return member.value().equals(Member.named(structure, String.valueOf(member.name())));
    } catch (Unavailable ambiguous) {
      return false;
    }
  }

  private static Stream<Part> numbered(Stream<Value> elements, long first, String whole) {
    var next = new AtomicLong(first);
    return elements.map(
        element -> {
          String index = "[" + next.getAndIncrement() + "]";
          return new Part(index, element, whole + index);
        });
  }

  private static Part keyed(Contents.Entry entry, String whole) {
    String key = ValuePrinter.print(entry.key());
    String written = key.replaceFirst("^(-?\\d+) '.*'$", "$1");
    return new Part(
        "[" + key + "]",
        entry.value(),
        KEY.matcher(written).matches() ? whole + "[" + written + "]" : null);
  }
}
