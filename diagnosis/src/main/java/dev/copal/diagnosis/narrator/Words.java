package dev.copal.diagnosis.narrator;

import dev.copal.diagnosis.findings.Operand;
import dev.copal.diagnosis.findings.Role;
import dev.copal.program.addresses.Pointee;
import dev.copal.program.names.SourcePlace;
import dev.copal.trace.model.Mapping;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Numbers, addresses and places in sentences. */
final class Words {
  private static final long LARGEST_DECIMAL = 1L << 31;

  private Words() {}

  static String hex(long value) {
    return "0x" + Long.toHexString(value);
  }

  /** In decimal if it is small as a signed number of its size, else as a {@link #pointer}. */
  static String value(long value, int size) {
    int unused = Long.SIZE - Math.min(size, Long.BYTES) * Byte.SIZE;
    long signed = size == 1 ? value : value << unused >> unused;
    return signed > -LARGEST_DECIMAL && signed < LARGEST_DECIMAL
        ? Long.toString(signed)
        : pointer(value);
  }

  /** In hex, with any text in it. */
  static String pointer(long value) {
    String text = Operand.textIn(value);
    return hex(value) + (text == null ? "" : " (the text \"" + text + "\")");
  }

  static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  /** Some words around a name, or nothing if there is no name. */
  static String around(String before, @Nullable String name, String after) {
    return name == null ? "" : before + name + after;
  }

  static String line(SourcePlace place) {
    return place.fileName() + ":" + place.line();
  }

  /** As in " at parser.c:12"; empty without a file. */
  static String at(SourcePlace place) {
    return place.file() == null ? "" : " at " + line(place);
  }

  static String role(Role role) {
    return role == Role.TABLE_ADDRESS
        ? "the table's address"
        : "the " + role.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  static String symbolic(Pointee pointee) {
    return switch (pointee) {
      case Pointee.InSymbol(String name, long offset) -> plus(name, offset);
      case Pointee.InLocal(String name, long offset) -> plus(name, offset);
      case Pointee.InModule(String module, long address) -> module + "+" + hex(address);
      case Pointee.InFrame _ -> "the stack";
      case Pointee.OnStack(int tid) -> "stack of thread " + tid;
      case Pointee.NearBlock near -> near(near);
      case Pointee.InMapping(Mapping page, long offset) ->
          page.name().isEmpty()
              ? "anonymous memory"
              : page.name().startsWith("[") ? page.name() : plus(page.name(), offset);
      case Pointee.Unmapped(long address) -> hex(address);
    };
  }

  /** Likewise, with the program's own names in quotes. */
  static String name(Pointee pointee) {
    return switch (pointee) {
      case Pointee.InSymbol _, Pointee.InLocal _, Pointee.InModule _ ->
          "`" + symbolic(pointee) + "`";
      default -> symbolic(pointee);
    };
  }

  /** The name after a verb: {@code in `total`}, but {@code 8 bytes into a block}. */
  static String in(Pointee pointee) {
    return switch (pointee) {
      case Pointee.NearBlock _ -> name(pointee);
      case Pointee.InFrame _, Pointee.OnStack _ -> "on " + name(pointee);
      default -> "in " + name(pointee);
    };
  }

  private static String plus(String name, long offset) {
    return offset == 0 ? name : name + "+" + hex(offset);
  }

  private static String near(Pointee.NearBlock near) {
    String what = (near.freed() ? "a freed " : "a ") + near.block().size() + "-byte block";
    if (near.offset() < 0) {
      return bytes(-near.offset()) + " before " + what;
    }
    return near.isPast()
        ? bytes(near.offset() - near.block().size()) + " past " + what
        : bytes(near.offset()) + " into " + what;
  }

  /** Without separators, so that a query can read the number. */
  private static String bytes(long count) {
    return count + (count == 1 ? " byte" : " bytes");
  }
}
