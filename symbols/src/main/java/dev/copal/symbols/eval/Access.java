package dev.copal.symbols.eval;

import dev.copal.symbols.containers.Containers;
import dev.copal.symbols.containers.Contents;
import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.types.Types;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DataType.Builtin;
import dev.copal.symbols.values.DynamicTypes;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gets from a value to what it leads to: {@code *p}, {@code s.member} and {@code v[i]}. */
final class Access {
  /** How many pointers and wrappers a dot looks through. */
  static final int MOST_LAYERS = 8;

  private Access() {}

  static Value dereference(Value given) {
    Value value = given.plain();
    if (value.kind() == Value.Kind.ARRAY) {
      return ArrayShape.of(value).first();
    }
    Value inner = unwrapped(value);
    if (inner == null) {
      throw new BadExpression(
          "a value of type "
              + value.typeName()
              + " is not a pointer"
              + (value.kind() == Value.Kind.INTEGER ? "; cast it to one" : ""));
    } else if (inner.kind() == Value.Kind.VOID) {
      throw new BadExpression("a pointer to void leads to no value; cast it to another type");
    }
    return DynamicTypes.of(inner);
  }

  /**
   * What a pointer or a wrapper of one value leads to, by its declared type. Null for anything
   * else.
   */
  static @Nullable Value unwrapped(Value value) {
    if (value.kind() == Value.Kind.POINTER || value.kind() == Value.Kind.REFERENCE) {
      return value.target();
    }
    return switch (Containers.of(value)) {
      case Contents.Owned owned -> owned.pointer().target();
      case Contents.Held held -> inside(held);
      case Contents.Variant variant -> variant.fields();
      case null, default -> null;
    };
  }

  static Value inside(Contents.Held held) {
    if (held.value() == null) {
      throw Unavailable.because(held.label());
    }
    return held.value();
  }

  /** As in gdb, a dot and an arrow are the same. */
  static Value member(Value object, String name) {
    String wanted = name.matches("\\d+") ? "__" + name : name;
    Value last = object;
    Value value = object;
    boolean inVariant = false;
    for (int layer = 0; value != null && layer < MOST_LAYERS; layer++) {
      last = value;
      Value found = Member.named(value, wanted);
      found = found != null ? found : Member.named(DynamicTypes.of(value), wanted);
      if (found != null) {
        return found;
      }
      inVariant |=
          value.kind() == Value.Kind.STRUCTURE && Containers.of(value) instanceof Contents.Variant;
      value = unwrapped(value);
    }
    if (inVariant) {
      throw Unavailable.because("another variant");
    }
    if (last.kind() == Value.Kind.STRUCTURE
        && Member.flattened(last).stream()
            .anyMatch(member -> String.valueOf(member.name()).startsWith("_vptr"))) {
      // A derived class may have it. If the object cannot be read to tell, this says why.
      var _ = last.location().unsigned(Long.BYTES);
    }
    throw noMember(last, name);
  }

  private static BadExpression noMember(Value value, String name) {
    String start = value.typeName() + " has no member named '" + name + "'";
    if (value.kind() != Value.Kind.STRUCTURE) {
      return new BadExpression(start);
    } else if (value.definition().has(At.DECLARATION)) {
      return new BadExpression("no debug information describes " + value.typeName());
    }
    List<String> all =
        Member.flattened(DynamicTypes.of(value)).stream()
            .map(member -> String.valueOf(member.name()))
            .toList();
    return new BadExpression(start + Names.suggestion(name, all.stream(), all));
  }

  static Value element(Value given, Value index) {
    Value value = container(given);
    if (value.kind() == Value.Kind.ARRAY) {
      ArrayShape shape = ArrayShape.of(value);
      long position = position(index) - shape.dimension().first();
      // C programs index past an array's declared end on purpose, and by mistake.
      return value.isIn(unit -> unit.isRust() || unit.isGo() || unit.isFortran())
          ? shape.element(within(position, shape.length()))
          : shape.element(position);
    }
    return switch (Containers.of(value)) {
      case Contents.Elements elements ->
          elements
              .from()
              .apply(within(position(index), elements.count()))
              .findFirst()
              .orElseThrow(Unavailable::corrupt);
      case Contents.Entries entries ->
          entries
              .all()
              .get()
              .filter(entry -> isKey(entry.key(), index))
              .findFirst()
              .orElseThrow(() -> Unavailable.because("no such key"))
              .value();
      case Contents.Text text ->
          value.other(
              text.unitSize() == 1
                  ? Builtin.CHAR
                  : BuiltinTypes.integer("wchar_t", text.unitSize(), false),
              text.start().plus(within(position(index), text.length()) * text.unitSize()));
      case null, default -> {
        Value pointer =
            value.kind() == Value.Kind.STRUCTURE
                    && Containers.of(value) instanceof Contents.Owned owned
                ? owned.pointer()
                : value;
        if (pointer.kind() != Value.Kind.POINTER) {
          throw new BadExpression("a value of type " + value.typeName() + " has no elements");
        }
        Value first = pointer.target();
        yield first.other(
            first.type(),
            first.location().plus(position(index) * Arithmetic.stride(pointer).longValue()));
      }
    };
  }

  /** Whether it is a container whose elements can be counted without running any of its code. */
  static boolean isCounted(Value value) {
    Contents contents = Containers.of(value);
    return contents instanceof Contents.Elements
        || contents instanceof Contents.Entries
        || contents instanceof Contents.Text;
  }

  /** How many elements a container or an array has. */
  static long count(Value given) {
    Value value = container(given);
    long count =
        switch (Containers.of(value)) {
          case Contents.Elements elements -> elements.count();
          case Contents.Entries entries -> entries.count();
          case Contents.Text text -> text.length();
          case null, default ->
              value.kind() == Value.Kind.ARRAY ? ArrayShape.of(value).length() : Types.UNKNOWN;
        };
    if (count < 0) {
      throw new BadExpression(
          "a value of type " + value.typeName() + " has no known number of elements");
    }
    return count;
  }

  /** Rust and Go index through a pointer to a container, where C counts from the pointer. */
  static Value container(Value given) {
    Value value = given.plain();
    for (int layer = 0;
        layer < MOST_LAYERS && value.isIn(unit -> unit.isRust() || unit.isGo());
        layer++) {
      Contents contents = Containers.of(value);
      boolean wraps =
          contents == null
              ? value.kind() == Value.Kind.POINTER
                  && !(value.isIn(Unit::isRust) && value.typeName().startsWith("*"))
              : contents instanceof Contents.Owned || contents instanceof Contents.Held;
      Value inner = wraps ? unwrapped(value) : null;
      if (inner == null) {
        break;
      }
      value = inner;
    }
    return value;
  }

  static Value compare(String operator, Value left, Value right) {
    Value one = container(left);
    Value other = container(right);
    return Texts.isString(one) || Texts.isString(other)
        ? Arithmetic.truth(Arithmetic.holds(operator, Texts.compare(one, other)), left)
        : Arithmetic.binary(operator, Arithmetic.scalar(left), Arithmetic.scalar(right));
  }

  private static boolean isKey(Value key, Value wanted) {
    return Arithmetic.isTrue(compare("==", key, wanted));
  }

  static long position(Value index) {
    Value number = Arithmetic.scalar(index);
    if (number.kind() != Value.Kind.INTEGER) {
      throw new BadExpression("an index must be an integer, not " + index.typeName());
    }
    return number.word();
  }

  private static long within(long position, long count) {
    if (position < 0 || position >= count) {
      throw Unavailable.because("no such element");
    }
    return position;
  }
}
