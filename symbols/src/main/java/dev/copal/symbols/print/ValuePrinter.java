package dev.copal.symbols.print;

import dev.copal.symbols.containers.Containers;
import dev.copal.symbols.containers.Contents;
import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.types.Scalars;
import dev.copal.symbols.types.StringPrinter;
import dev.copal.symbols.types.Types;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DataType.Builtin;
import dev.copal.symbols.values.DynamicTypes;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Prints one value as gdb prints C, but with the contents of containers, within limits on length
 * and work.
 */
public final class ValuePrinter {
  private static final int MAX_LENGTH = 4096;
  private static final int MAX_BRIEF_LENGTH = 80;
  private static final int MAX_DEPTH = 20;
  private static final int MAX_STEPS = 20_000;
  private static final int MAX_TEXT_BYTES = 1 << 16;

  /** Enough for every character that is shown to take four bytes. */
  private static final int MAX_STRING_BYTES = 1024;

  /** A linked structure is shown this far. */
  private static final int MOST_POINTERS_FOLLOWED = 3;

  private final boolean brief;
  private final int maxLength;
  private int depth;
  private int steps;
  private int followed;

  private ValuePrinter(boolean brief) {
    this.brief = brief;
    maxLength = brief ? MAX_BRIEF_LENGTH : MAX_LENGTH;
  }

  public static String print(Value value) {
    return new ValuePrinter(false).cut(value);
  }

  /** For a list of arguments: shorter, and a string or a reference without its address. */
  public static String brief(Value value) {
    return new ValuePrinter(true).cut(value);
  }

  private String cut(Value value) {
    if (value.location() instanceof Location.Missing(Unavailable reason)) {
      return reason.text();
    }
    String text = Malformed.orElse(() -> whole(value), "<unknown type>");
    return text.length() <= maxLength
        ? text
        : text.substring(0, text.offsetByCodePoints(maxLength, -1)) + "...";
  }

  /** An object in unmapped memory is one marker, and not one for each of its fields. */
  private String whole(Value value) {
    boolean composite = value.kind() == Value.Kind.STRUCTURE || value.kind() == Value.Kind.ARRAY;
    return composite && value.isUnmapped() ? Unavailable.unavailable().text() : value(value);
  }

  private String value(Value value) {
    if (depth >= MAX_DEPTH || ++steps > MAX_STEPS) {
      return "...";
    }
    depth++;
    try {
      Contents contents = Containers.of(value);
      return contents != null ? contents(contents) : plain(value);
    } catch (Unavailable e) {
      return e.text();
    } finally {
      depth--;
    }
  }

  private String plain(Value value) {
    return switch (value.kind()) {
      case INTEGER, REAL, COMPLEX -> scalar(value);
      case POINTER -> pointer(value);
      case REFERENCE -> reference(value);
      case ARRAY -> array(value);
      case STRUCTURE -> structure(value);
      case FORTRAN_STRING ->
          StringPrinter.counted(value.location(), value.size(), MAX_STRING_BYTES)
              .replaceAll("^\"|\"$", "'");
      case CODE -> code(value, value.address().orElse(0));
      case OTHER ->
          Types.is(value.type().underlying(), Tag.PTR_TO_MEMBER_TYPE)
              ? hex(value.location().unsigned(Long.BYTES))
              : "<unknown type>";
      case VOID -> "<unknown type>";
    };
  }

  private static String scalar(Value value) {
    Die type = value.type().underlying();
    if (value.size() == 0) {
      return "()";
    } else if (type != null) {
      return Scalars.print(type, value.integer(), value.width());
    } else if (value.kind() == Value.Kind.REAL) {
      return Scalars.print(value.real(), value.width());
    } else if (value.type().equals(Builtin.BOOL)) {
      return String.valueOf(value.word() != 0);
    }
    return value.integer()
        + (value.type().isChar()
            ? " '" + StringPrinter.escape((int) value.word() & 0xff, false, '\'') + "'"
            : "");
  }

  private static String hex(long value) {
    return "0x" + Long.toHexString(value);
  }

  private static String code(Value near, long address) {
    String function = near.frame().functionName(address);
    return hex(address) + (function == null ? "" : " <" + function + ">");
  }

  private String pointer(Value pointer) {
    long address = pointer.location().unsigned(Long.BYTES);
    Value target = pointer.target();
    if (address == 0) {
      return hex(0);
    } else if (target.kind() == Value.Kind.CODE) {
      return code(pointer, address);
    } else if (target.type().isChar()) {
      String text = StringPrinter.terminated(target.location());
      return brief && text.startsWith("\"") ? text : hex(address) + " " + text;
    } else if (depth == 1 && pointer.isIn(Unit::isRust) && pointer.typeName().startsWith("&")) {
      return brief ? whole(target) : followed(pointer);
    }
    Value whole = depth == 1 && !brief ? DynamicTypes.of(target) : target;
    return (whole.equals(target) ? "" : "(" + whole.typeName() + " *) ") + hex(address);
  }

  private String followed(Value pointer) {
    long address = pointer.word();
    if (address == 0
        || pointer.target().kind() == Value.Kind.VOID
        || followed >= MOST_POINTERS_FOLLOWED) {
      return hex(address);
    }
    followed++;
    String target = object(pointer.target());
    followed--;
    return hex(address) + " -> " + target;
  }

  /** What a pointer or a reference leads to, with its class if that is not the declared one. */
  private String object(Value target) {
    Value whole = DynamicTypes.of(target);
    return (whole.equals(target) ? "" : "(" + whole.typeName() + ") ") + whole(whole);
  }

  /** Only a reference that is itself the variable is followed. */
  private String reference(Value reference) {
    if (depth == 1 && (brief || reference.location() instanceof Location.Synthetic)) {
      return object(reference.target());
    }
    return "@"
        + hex(reference.location().unsigned(Long.BYTES))
        + (depth > 1 ? "" : ": " + object(reference.target()));
  }

  private String array(Value array) {
    ArrayShape shape = ArrayShape.of(array);
    long length = shape.length();
    boolean fortran = array.isIn(Unit::isFortran);
    if (fortran && brief) {
      return "...";
    }
    Location start = shape.first().location();
    if (length <= 0 || (shape.stride() == 0 && shape.first().kind() == Value.Kind.ARRAY)) {
      return fortran && length == 0
          ? "()"
          : start.inMemory().isPresent() ? hex(start.inMemory().getAsLong()) : "{}";
    } else if (shape.first().type().isChar() && !fortran) {
      try {
        boolean terminated = length <= MAX_TEXT_BYTES && start.plus(length - 1).unsigned(1) == 0;
        return StringPrinter.counted(start, terminated ? length - 1 : length, MAX_TEXT_BYTES);
      } catch (Unavailable e) {
        // Some of the characters are missing, so they are listed one by one.
      }
    }
    String text =
        list(length, LongStream.range(0, length).mapToObj(shape::element).map(this::value));
    return !fortran
        ? "{" + text + "}"
        : "("
            + (shape.first().kind() == Value.Kind.ARRAY ? text.replace("), (", ") (") : text)
            + ")";
  }

  /**
   * Joins the first of {@code count} items. Long runs of equal ones are counted, and any failure
   * ends the list.
   */
  private String list(long count, Stream<String> items) {
    var runs = new Runs();
    try {
      boolean cut =
          items.anyMatch(
              item -> !runs.add(item) || runs.length() >= maxLength || steps >= MAX_STEPS);
      return runs.text()
          + (runs.count() == count
              ? ""
              : cut ? "..." : (runs.count() == 0 ? "" : ", ") + Unavailable.corrupt().text());
    } catch (Unavailable e) {
      return runs.text() + (runs.count() == 0 ? "" : ", ") + e.text();
    }
  }

  private String structure(Value structure) {
    if (structure.definition().has(At.DECLARATION)) {
      return "<incomplete type>";
    }
    List<Member> members = Member.of(structure);
    var text =
        structure.isIn(Unit::isFortran)
            ? new StringJoiner(", ", "( ", " )")
            : new StringJoiner(", ", "{", "}");
    for (Member member : members) {
      if (text.length() >= maxLength || steps >= MAX_STEPS) {
        return text.add("...").toString();
      }
      String name =
          member.base()
              ? "<" + Types.nameOf(member.value().type().underlying(), structure.frame()) + ">"
              : member.name();
      text.add((name == null ? "" : name + " = ") + value(member.value()));
    }
    return (members.stream().allMatch(Member::base) ? text.add("<No data fields>") : text)
        .toString();
  }

  private String contents(Contents contents) {
    return switch (contents) {
      case Contents.Text(Location start, long length, int unitSize) ->
          unitSize == 1
              ? StringPrinter.counted(start, length, MAX_STRING_BYTES)
              : StringPrinter.wide(start, length, unitSize);
      case Contents.Elements elements ->
          "{" + list(elements.count(), elements.from().apply(0).map(this::value)) + "}";
      case Contents.Entries entries ->
          "{"
              + list(
                  entries.count(),
                  entries
                      .all()
                      .get()
                      .map(entry -> "[" + value(entry.key()) + "] = " + value(entry.value())))
              + "}";
      case Contents.Owned(Value pointer) -> followed(pointer);
      case Contents.Held held -> held.label() + (held.value() == null ? "" : value(held.value()));
      case Contents.Variant(String name, Value fields) -> name + variant(fields);
    };
  }

  /** As in {@code None}, {@code Some(5)} and {@code Point{x = 1}}. */
  private String variant(Value fields) {
    List<Member> members = Member.of(fields);
    if (!members.isEmpty() && !"__0".equals(members.getFirst().name())) {
      return structure(fields);
    }
    var text = new StringJoiner(", ", "(", ")").setEmptyValue("");
    members.forEach(member -> text.add(value(member.value())));
    return text.toString();
  }
}
