package dev.copal.symbols.eval;

import dev.copal.symbols.containers.Containers;
import dev.copal.symbols.containers.Contents;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.DataType.Builtin;
import dev.copal.symbols.values.Value;
import java.nio.charset.StandardCharsets;
import java.util.function.LongToIntFunction;

/**
 * Strings as operands. A literal, a library's string, an array of characters and a pointer to some
 * compare by their text.
 */
final class Texts {
  private Texts() {}

  static Value literal(String text, EvaluationContext frame) {
    byte[] bytes = (text + '\0').getBytes(StandardCharsets.UTF_8);
    return new Value(
        new DataType.ArrayOf(Builtin.CHAR, bytes.length), Location.Bits.of(bytes), frame, null);
  }

  /** Whether a value makes a comparison one of texts. Two pointers are compared as addresses. */
  static boolean isString(Value value) {
    return (value.type() instanceof DataType.ArrayOf array
            && array.element().isChar()
            && value.location() instanceof Location.Bits)
        || value.kind() == Value.Kind.FORTRAN_STRING
        || (value.kind() == Value.Kind.STRUCTURE && Containers.of(value) instanceof Contents.Text);
  }

  /** Reads only as far as the first difference. */
  static int compare(Value left, Value right) {
    LongToIntFunction one = characters(left);
    LongToIntFunction other = characters(right);
    for (long i = 0; ; i++) {
      int a = one.applyAsInt(i);
      int b = other.applyAsInt(i);
      if (a != b || a < 0) {
        return Integer.compare(a, b);
      }
    }
  }

  /** Gives -1 at the end. */
  private static LongToIntFunction characters(Value value) {
    Contents.Text text =
        value.kind() == Value.Kind.FORTRAN_STRING
            ? new Contents.Text(value.location(), value.size(), 1)
            : Containers.of(value) instanceof Contents.Text held ? held : null;
    if (text != null) {
      return i ->
          i < text.length()
              ? (int) text.start().plus(i * text.unitSize()).unsigned(text.unitSize())
              : -1;
    }
    ArrayShape shape = value.kind() == Value.Kind.ARRAY ? ArrayShape.of(value) : null;
    Value first =
        shape != null ? shape.first() : value.kind() == Value.Kind.POINTER ? value.target() : null;
    if (first == null || !first.type().isChar()) {
      throw new BadExpression("a value of type " + value.typeName() + " is not a string");
    }
    long length = shape == null || shape.length() <= 0 ? Long.MAX_VALUE : shape.length();
    return i -> {
      int character = i < length ? (int) first.location().plus(i).unsigned(1) : 0;
      return character == 0 ? -1 : character;
    };
  }
}
