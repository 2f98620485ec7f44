package dev.copal.symbols.types;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a function takes in the six integer registers and gives in rax, by the System V convention.
 *
 * @param parameters in the order of their registers, as far as that is certain: they stop before a
 *     structure passed by value. Floating-point ones are left out.
 * @param result null unless it is an integer or a pointer
 */
public record Signature(List<Word> parameters, @Nullable Word result) {
  private static final int REGISTERS = 6;
  private static final int LARGEST_IN_REGISTERS = 16;

  /** An integer, a boolean, an enumeration or a pointer. */
  public record Word(String name, int size, boolean signed, boolean pointer) {}

  public static Signature of(Die function) {
    List<Word> parameters = new ArrayList<>();
    Die returned = Types.underlying(function.type());
    Word result = word("result", returned);
    if (function.unit().isGo()) {
      return new Signature(List.of(), null);
    } else if (returned != null
        && result == null
        && (!isFloat(returned) || returned.number(At.BYTE_SIZE, 0) > LARGEST_IN_REGISTERS)) {
      // A structure or a wide complex number may be returned through a hidden first parameter.
      return new Signature(List.of(), null);
    }
    Die origin = function.own(At.ABSTRACT_ORIGIN) == null ? null : function.origin();
    for (Die parameter : (origin == null ? function : origin).children(Tag.FORMAL_PARAMETER)) {
      Die type = Types.underlying(parameter.type());
      Word word =
          word(Objects.requireNonNullElse(parameter.name(), "#" + (parameters.size() + 1)), type);
      if (word != null && parameters.size() < REGISTERS) {
        parameters.add(word);
      } else if (type == null || !isFloat(type)) {
        break;
      }
    }
    return new Signature(List.copyOf(parameters), result);
  }

  private static boolean isFloat(Die type) {
    return type.tag() == Tag.BASE_TYPE && Scalars.isAnyFloat(type);
  }

  private static @Nullable Word word(String name, @Nullable Die type) {
    if (type == null || isFloat(type)) {
      return null;
    }
    int size = (int) type.number(At.BYTE_SIZE, 0);
    return switch (type.tag()) {
      case Tag.POINTER_TYPE, Tag.REFERENCE_TYPE, Tag.RVALUE_REFERENCE_TYPE ->
          new Word(name, Long.BYTES, false, true);
      case Tag.BASE_TYPE, Tag.ENUMERATION_TYPE ->
          size < 1 || size > Long.BYTES
              ? null
              : new Word(name, size, Scalars.isSigned(type), false);
      default -> null;
    };
  }
}
