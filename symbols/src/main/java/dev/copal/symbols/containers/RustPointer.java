package dev.copal.symbols.containers;

import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.Value;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Rust's {@code Box}, {@code Rc} and {@code Arc}. */
final class RustPointer {
  private RustPointer() {}

  /** Null for any other pointer. */
  static @Nullable Contents boxed(Value pointer) {
    return String.valueOf(pointer.definition().name()).startsWith("alloc::boxed::Box<")
        ? new Contents.Owned(pointer)
        : null;
  }

  /**
   * It points to two counts and then the value. To an unsized value it has a length or a table too.
   */
  static Contents counted(Value counted) {
    Value pointer = Innards.find(counted, "pointer");
    if (pointer.kind() != Value.Kind.POINTER) {
      throw new Innards.UnknownLayout();
    }
    Value value = Innards.find(pointer.target(), "value", "data");
    long address = value.address().orElseThrow(Unavailable::optimizedOut);
    return new Contents.Owned(
        Value.computed(
            new DataType.PointerTo(value.type()), BigInteger.valueOf(address), counted.frame()));
  }
}
