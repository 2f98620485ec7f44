package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.types.Dimension;
import dev.copal.symbols.types.Scalars;
import dev.copal.symbols.types.Type;
import dev.copal.symbols.types.Types;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The type of a value: one that the program declares, or one that only an expression makes. */
public sealed interface DataType {

  /** As DWARF describes it; null is {@code void}. */
  record Declared(@Nullable Die die) implements DataType {
    public static final DataType VOID = new Declared(null);
  }

  record Builtin(String name, int size, Type.Encoding encoding) implements DataType {
    public static final Builtin INT = new Builtin("int", Integer.BYTES, Type.Encoding.SIGNED);
    public static final Builtin UNSIGNED =
        new Builtin("unsigned int", Integer.BYTES, Type.Encoding.UNSIGNED);
    public static final Builtin LONG = new Builtin("long", Long.BYTES, Type.Encoding.SIGNED);
    public static final Builtin UNSIGNED_LONG =
        new Builtin("unsigned long", Long.BYTES, Type.Encoding.UNSIGNED);
    public static final Builtin CHAR = new Builtin("char", 1, Type.Encoding.SIGNED);
    public static final Builtin BOOL = new Builtin("bool", 1, Type.Encoding.UNSIGNED);
    public static final Builtin FLOAT = new Builtin("float", Float.BYTES, Type.Encoding.FLOAT);
    public static final Builtin DOUBLE = new Builtin("double", Double.BYTES, Type.Encoding.FLOAT);
  }

  record PointerTo(DataType target) implements DataType {}

  /** Also what is left of an array of several dimensions once it has been indexed. */
  record ArrayOf(DataType element, Dimension dimension) implements DataType {
    public ArrayOf(DataType element, long length) {
      this(element, new Dimension(0, length, OptionalLong.empty()));
    }
  }

  record Code() implements DataType {}

  static DataType of(@Nullable Die die) {
    return new Declared(die);
  }

  /** Its entry, through typedefs and qualifiers. */
  default @Nullable Die underlying() {
    return this instanceof Declared(Die die) ? Types.underlying(die) : null;
  }

  /** In bytes; 0 if unknown. */
  default long sizeIn(EvaluationContext frame) {
    return switch (this) {
      case Declared declared -> Types.sizeOf(declared.die, frame);
      case Builtin builtin -> builtin.size;
      case PointerTo _ -> Long.BYTES;
      case ArrayOf array -> array.element.sizeIn(frame) * Math.max(0, array.dimension.length());
      case Code _ -> 0;
    };
  }

  default String nameIn(EvaluationContext frame) {
    return switch (this) {
      case Declared declared -> Types.nameOf(declared.die, frame);
      case Builtin builtin -> builtin.name;
      case PointerTo pointer -> (pointer.target.nameIn(frame) + " *").replace("* *", "**");
      case ArrayOf array ->
          array
              .element
              .nameIn(frame)
              .replaceFirst(" ?((\\[\\d*])*)$", " [" + array.dimension.length() + "]$1");
      case Code _ -> "function";
    };
  }

  /** Whether arrays of it, and pointers to it, are text. */
  default boolean isChar() {
    return this instanceof Builtin builtin
        ? builtin.name.endsWith("char")
        : Scalars.isChar(underlying());
  }

  /** The name of its {@link #underlying} entry; empty if there is none. */
  default String entryName() {
    Die die = underlying();
    return die == null ? "" : Objects.requireNonNullElse(die.name(), "");
  }

  /** Whether its {@link #underlying} entry has an attribute. */
  default boolean has(int attribute) {
    Die die = underlying();
    return die != null && die.has(attribute);
  }
}
