package dev.copal.symbols.containers;

import dev.copal.symbols.values.Value;

/** {@code std::unique_ptr} and {@code std::shared_ptr}. */
final class StdPointer {
  private StdPointer() {}

  static Contents unique(Value pointer) {
    // libstdc++ has a tuple of the pointer and the deleter, with the deleter first in memory.
    return owned(
        Innards.isLibcxx(pointer)
            ? Innards.find(pointer, "__ptr_")
            : StdTuple.elementsIn(Innards.find(pointer, "_M_t")).stream()
                .findFirst()
                .orElseThrow(Innards.UnknownLayout::new));
  }

  static Contents shared(Value pointer) {
    return owned(Innards.find(pointer, "_M_ptr", "__ptr_"));
  }

  private static Contents owned(Value wrapper) {
    Value pointer = Innards.scalarIn(wrapper);
    if (pointer.kind() != Value.Kind.POINTER) {
      throw new Innards.UnknownLayout();
    }
    return new Contents.Owned(pointer);
  }
}
