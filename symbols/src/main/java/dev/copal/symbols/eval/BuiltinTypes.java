package dev.copal.symbols.eval;

import dev.copal.symbols.types.Type;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.DataType.Builtin;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The types that a cast can name in any program. */
final class BuiltinTypes {
  private static final Pattern INTEGER =
      Pattern.compile("((un)?signed|short|long|int|char)( ((un)?signed|short|long|int|char))*");
  private static final Pattern SIZED = Pattern.compile("(u?)int(8|16|32|64)_t");

  private BuiltinTypes() {}

  static @Nullable DataType named(String name) {
    Matcher sized = SIZED.matcher(name);
    if (sized.matches()) {
      return integer(name, Integer.parseInt(sized.group(2)) / Byte.SIZE, sized.group(1).isEmpty());
    } else if (INTEGER.matcher(name).matches()) {
      int size =
          name.contains("char")
              ? 1
              : name.contains("short")
                  ? Short.BYTES
                  : name.contains("long") ? Long.BYTES : Integer.BYTES;
      return integer(name, size, !name.contains("unsigned"));
    }
    return switch (name) {
      case "void" -> DataType.Declared.VOID;
      case "bool", "_Bool" -> Builtin.BOOL;
      case "float" -> Builtin.FLOAT;
      case "double" -> Builtin.DOUBLE;
      case "size_t", "uintptr_t" -> integer(name, Long.BYTES, false);
      default -> null;
    };
  }

  static Builtin integer(String name, int size, boolean signed) {
    return new Builtin(name, size, signed ? Type.Encoding.SIGNED : Type.Encoding.UNSIGNED);
  }
}
