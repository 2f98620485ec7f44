package dev.copal.symbols.print;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.types.Scalars;
import dev.copal.symbols.types.Types;
import dev.copal.symbols.values.Value;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Prints what a function returns, where the System V convention puts it in a single register. */
public final class ReturnValue {
  private static final int RAX = 0;
  private static final int XMM0 = 17;

  /** DW_CC_nocall: the compiler departed from the convention. */
  private static final int NOT_CALLABLE = 3;

  /** gcc's names for a copy of a function from which it may have removed the result. */
  private static final Pattern ALTERED_COPY = Pattern.compile("\\.(isra|part)\\.");

  private ReturnValue() {}

  public static @Nullable String print(
      Die function, @Nullable Symbol symbol, EvaluationContext frame) {
    Unit unit = function.unit();
    boolean altered =
        (symbol != null && ALTERED_COPY.matcher(symbol.rawName()).find())
            || function.number(At.CALLING_CONVENTION, 0) == NOT_CALLABLE;
    if (altered || unit.isGo() || !unit.hasTypes()) {
      return null;
    } else if (function.type() == null) {
      return "void";
    }
    Die type = Types.underlying(function.type());
    Integer register = type == null ? null : registerFor(type, Types.sizeOf(type, frame));
    byte[] bytes = register == null ? null : frame.state().register(register);
    return bytes == null
        ? null
        : ValuePrinter.print(Value.of(function.type(), Location.Bits.of(bytes), frame));
  }

  private static @Nullable Integer registerFor(Die type, long size) {
    return switch (type.tag()) {
      case Tag.POINTER_TYPE, Tag.REFERENCE_TYPE, Tag.RVALUE_REFERENCE_TYPE -> RAX;
      case Tag.BASE_TYPE, Tag.ENUMERATION_TYPE ->
          size > Long.BYTES ? null : Integer.valueOf(Scalars.isAnyFloat(type) ? XMM0 : RAX);
      default -> null;
    };
  }
}
