package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.elf.Malformed;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The variables of one call at one address. The call may be an inlined one. For one thread. */
public final class FunctionFrame {
  private final @Nullable Die scope;
  private final EvaluationContext context;
  private final @Nullable Parameters parameters;

  /** {@code scope} is null where there is no debug information. */
  public FunctionFrame(@Nullable Die scope, EvaluationContext context) {
    this.scope = scope;
    this.context = context;
    parameters =
        scope != null && scope.equals(context.function()) ? new Parameters(scope, context) : null;
  }

  public @Nullable Die scope() {
    return scope;
  }

  public EvaluationContext context() {
    return context;
  }

  /** The parameters and then the variables in scope, innermost block first. */
  public List<Variable> variables() {
    return inScope().stream()
        .sorted(Comparator.comparing(die -> !isParameter(die)))
        .flatMap(this::located)
        .toList();
  }

  public List<Variable> parameters() {
    return inScope().stream().filter(FunctionFrame::isParameter).flatMap(this::located).toList();
  }

  /** The innermost one of a name. */
  public @Nullable Variable named(String name) {
    return inScope().stream()
        .filter(die -> name.equals(Malformed.orElse(() -> String.valueOf(die.name()), "")))
        .flatMap(this::located)
        .findFirst()
        .orElse(null);
  }

  /** The line that declares the innermost variable of a name, or 0. */
  public int lineOf(String name) {
    return inScope().stream()
        .mapToInt(
            die ->
                Malformed.orElse(
                    () -> name.equals(die.name()) ? (int) die.number(At.DECL_LINE, 0) : 0, 0))
        .filter(line -> line > 0)
        .findFirst()
        .orElse(0);
  }

  private List<Die> inScope() {
    List<Die> found = new ArrayList<>();
    Die function = scope;
    if (function != null) {
      Malformed.salvage(() -> collect(function, found));
    }
    return found;
  }

  private void collect(Die block, List<Die> found) {
    for (Die child : block.children()) {
      // A block that states no addresses only groups its variables.
      if (child.tag() == Tag.LEXICAL_BLOCK
          && (hasCode(child) ? child.covers(context.address()) : !isPlaceholder(child, block))) {
        collect(child, found);
      }
    }
    found.addAll(declaredIn(block));
  }

  private static boolean hasCode(Die block) {
    return block.has(At.LOW_PC) || block.has(At.RANGES);
  }

  /**
   * In a constructor, gcc describes a block twice: once without addresses or places, and once with
   * them.
   */
  private static boolean isPlaceholder(Die block, Die parent) {
    Die origin = block.origin();
    return origin != null
        && parent.children(Tag.LEXICAL_BLOCK).stream()
            .anyMatch(other -> hasCode(other) && origin.equals(other.origin()));
  }

  /** An inlined copy may leave out what it optimised away, and reorder the rest. */
  private static Collection<Die> declaredIn(Die block) {
    Map<Die, Die> instances = new LinkedHashMap<>();
    Attribute link = block.own(At.ABSTRACT_ORIGIN);
    Stream.of(link == null ? null : link.reference(), block)
        .filter(Objects::nonNull)
        .flatMap(each -> each.children().stream())
        .flatMap(
            child ->
                child.tag() == Tag.GNU_FORMAL_PARAMETER_PACK
                    ? child.children().stream()
                    : Stream.of(child))
        .filter(die -> (die.tag() == Tag.VARIABLE || isParameter(die)) && !die.has(At.DECLARATION))
        .forEach(die -> instances.put(die.declaration(), die));
    return instances.values();
  }

  private static boolean isParameter(Die die) {
    return die.tag() == Tag.FORMAL_PARAMETER;
  }

  private Stream<Variable> located(Die die) {
    return Malformed.orElse(
        () ->
            Optional.ofNullable(die.name()).stream()
                .map(
                    name ->
                        new Variable(
                            name, Value.of(die.type(), locate(die), context), isParameter(die)))
                .toList(),
        List.<Variable>of())
        .stream();
  }

  private Location locate(Die die) {
    return Malformed.orElse(
        () -> parameters != null && isParameter(die) ? parameters.locate(die) : context.locate(die),
        new Location.Missing(Unavailable.unavailable()));
  }
}
