package dev.copal.symbols.eval;

import dev.copal.symbols.containers.Containers;
import dev.copal.symbols.containers.Contents;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.print.Leaf;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.FunctionFrame;
import dev.copal.symbols.values.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds how a line of source names some memory. It evaluates each expression such as {@code
 * s->items[i].price} that the line has, and each of their beginnings. Without the line, it tries
 * the frame's variables.
 */
public final class Mentions {
  /** An expression, and the qualifiers of its type. */
  public record Mention(String text, boolean isAtomic, boolean isVolatile) {}

  private record Candidate(String text, Value value) {}

  private static final int MOST_CANDIDATES = 40;
  private static final Pattern LITERAL =
      Pattern.compile("\"(?:\\\\.|[^\"\\\\])*+\"|'\\\\?.'|//.*|/\\*.*?\\*/");
  private static final Pattern NAME =
      Pattern.compile("(?<![\\w.:]|->)[A-Za-z_][\\w:]*+(?!\\s*[(!]\\s*[^=]|\\s+\\w)");
  private static final Pattern SUFFIX =
      Pattern.compile("(?:\\.|->)\\w++(?!\\()|\\[(?:[^\\[\\]]|\\[[^\\[\\]]*+])++]");
  private static final Pattern KEYWORD =
      Pattern.compile(
          "return|else|do|break|continue|void|char|short|int|long|float|double|unsigned|const|NULL|nullptr|true|false|unsafe");

  private final List<Candidate> candidates = new ArrayList<>();

  public Mentions(FunctionFrame frame, @Nullable String line) {
    if (line == null) {
      frame.variables().stream()
          .limit(MOST_CANDIDATES)
          .forEach(each -> candidates.add(new Candidate(each.name(), each.value())));
      return;
    }
    for (String text : expressionsIn(line)) {
      try {
        candidates.add(new Candidate(text, Evaluator.evaluate(text, frame).plain()));
      } catch (BadExpression | Unavailable notAValue) {
        // It is a macro or a type, or has a side effect.
      }
    }
  }

  static List<String> expressionsIn(String line) {
    String code = LITERAL.matcher(line).replaceAll(" ");
    Set<String> found = new LinkedHashSet<>();
    for (Matcher name = NAME.matcher(code); name.find(); ) {
      Matcher suffix = SUFFIX.matcher(code);
      for (int end = name.end(); end > 0 && !KEYWORD.matcher(name.group()).matches(); ) {
        found.add(code.substring(name.start(), end));
        end = suffix.region(end, code.length()).lookingAt() ? suffix.end() : -1;
      }
    }
    return found.stream().limit(MOST_CANDIDATES).toList();
  }

  /**
   * The object at an address. It may be an element of an array that a pointer between two bounds
   * leads to.
   */
  public @Nullable Mention objectAt(long address, long lowestPointer, long highestPointer) {
    Candidate holder =
        best(each -> holds(each.value, address) ? each : null, each -> each.value.size());
    if (holder == null) {
      holder =
          best(
              each -> elementAt(each, address, lowestPointer, highestPointer),
              each -> each.text.length());
    }
    try {
      return holder == null ? null : narrowed(holder, address);
    } catch (Unavailable e) {
      return null;
    }
  }

  /** A pointer or an array that is an address, or else the object that is there. */
  public @Nullable Mention pointerTo(long address) {
    Candidate pointer =
        best(
            each ->
                elements(each.value)
                    .filter(first -> first.address().orElse(0) == address)
                    .map(_ -> each)
                    .orElse(null),
            each -> -each.text.length());
    return pointer != null ? new Mention(pointer.text, false, false) : null;
  }

  /** Of those with the lowest cost, the one that is written at most length. */
  private @Nullable Candidate best(
      Function<Candidate, @Nullable Candidate> fit, ToLongFunction<Candidate> cost) {
    List<Candidate> fitting = new ArrayList<>();
    for (Candidate each : candidates) {
      try {
        Candidate found = fit.apply(each);
        if (found != null) {
          fitting.add(found);
        }
      } catch (Unavailable optimisedOut) {
        // Another may do.
      }
    }
    return fitting.stream()
        .min(Comparator.comparingLong(cost).thenComparingInt(each -> -each.text.length()))
        .orElse(null);
  }

  private static boolean holds(Value value, long address) {
    return value.address().isPresent()
        && Long.compareUnsigned(address - value.address().getAsLong(), value.size()) < 0;
  }

  private static Optional<Value> elements(Value value) {
    return switch (value.kind()) {
      case POINTER -> Optional.of(value.target());
      case ARRAY -> Optional.of(ArrayShape.of(value).first());
      case STRUCTURE ->
          Containers.of(value) instanceof Contents.Owned(Value pointer)
              ? Optional.of(pointer.target())
              : Optional.empty();
      default -> Optional.empty();
    };
  }

  private static @Nullable Candidate elementAt(
      Candidate array, long address, long lowest, long highest) {
    Value first = elements(array.value).orElse(null);
    long start = first == null ? 0 : first.address().orElse(0);
    if (first == null || start < lowest || start > highest || first.size() == 0) {
      return null;
    }
    long index = Math.floorDiv(address - start, first.size());
    String text =
        index == 0 && array.value.kind() != Value.Kind.ARRAY
            ? "*" + array.text
            : array.text + "[" + index + "]";
    return new Candidate(text, first.inMemory(first.type(), start + index * first.size()));
  }

  private static Mention narrowed(Candidate holder, long address) {
    List<Leaf> leaves = Leaf.within(holder.value, address, address + 1);
    Leaf leaf = leaves.size() == 1 ? leaves.getFirst() : new Leaf("", holder.value);
    String path = leaf.path();
    String text =
        path.isEmpty()
            ? holder.text
            : path.startsWith("[")
                ? (holder.text.startsWith("*") ? "(" + holder.text + ")" : holder.text) + path
                : holder.text.startsWith("*")
                    ? holder.text.substring(1) + "->" + path
                    : holder.text + "." + path;
    return new Mention(
        text,
        isQualified(leaf.value(), Tag.ATOMIC_TYPE)
            || leaf.value().typeName().toLowerCase(Locale.ROOT).contains("atomic"),
        isQualified(leaf.value(), Tag.VOLATILE_TYPE));
  }

  private static boolean isQualified(Value value, int qualifier) {
    Die underlying = value.type().underlying();
    Die type = value.type() instanceof DataType.Declared declared ? declared.die() : null;
    for (; type != null && underlying != null && !type.equals(underlying); type = type.type()) {
      if (type.tag() == qualifier) {
        return true;
      }
    }
    return false;
  }
}
