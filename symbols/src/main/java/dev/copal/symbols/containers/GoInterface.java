package dev.copal.symbols.containers;

import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;

/** A Go interface: the descriptor of a type, or a table that has it, and then a word of data. */
final class GoInterface {
  private GoInterface() {}

  static Contents of(Value value) {
    long first = value.location().unsigned(Long.BYTES);
    if (first == 0) {
      return new Contents.Held("nil", null);
    }
    long descriptor =
        Member.named(value, "tab") == null ? first : Innards.wordAt(value, first + Long.BYTES);
    Value inside =
        value.other(
            DataType.of(typeAt(descriptor, value.frame())), value.location().plus(Long.BYTES));
    // The word is the value if that is one pointer, and otherwise points to it.
    boolean direct = inside.size() == Long.BYTES && isPointer(inside);
    return new Contents.Held(
        "(" + inside.typeName() + ") ",
        direct ? inside : value.inMemory(inside.type(), inside.location().unsigned(Long.BYTES)));
  }

  private static boolean isPointer(Value value) {
    return switch (value.kind()) {
      case STRUCTURE ->
          Member.of(value).size() == 1 && isPointer(Member.of(value).getFirst().value());
      case ARRAY -> isPointer(ArrayShape.of(value).first());
      default -> value.kind() == Value.Kind.POINTER;
    };
  }

  private static Die typeAt(long descriptor, EvaluationContext frame) {
    long address = descriptor - frame.state().loadBias();
    long start =
        frame.symbols().named("runtime.types").stream()
            .mapToLong(Symbol::address)
            .findFirst()
            .orElse(0);
    Die type = frame.declarations().goTypeAt(address - start);
    type = type != null ? type : frame.declarations().goTypeAt(address);
    if (type == null) {
      throw new Innards.UnknownLayout();
    }
    return type;
  }
}
