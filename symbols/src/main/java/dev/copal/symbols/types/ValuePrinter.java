package dev.copal.symbols.types;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Expression;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Prints one variable as gdb prints C, within limits on length and work. */
final class ValuePrinter {
  private static final int MAX_LENGTH = 4096;
  private static final int MAX_DEPTH = 20;
  private static final int MAX_STEPS = 20_000;
  private static final int MAX_SCALAR_BYTES = 32;
  private static final int MAX_TEXT_BYTES = 1 << 16;

  private final EvaluationContext frame;
  private int depth;
  private int steps;

  private ValuePrinter(EvaluationContext frame) {
    this.frame = frame;
  }

  static String print(@Nullable Die type, Location location, EvaluationContext frame) {
    if (location instanceof Location.Missing(Unavailable reason)) {
      return reason.text();
    }
    String text = new ValuePrinter(frame).whole(type, location);
    return text.length() <= MAX_LENGTH
        ? text
        : text.substring(0, text.offsetByCodePoints(MAX_LENGTH, -1)) + "...";
  }

  /** An object in unmapped memory is one marker, and not one for each of its fields. */
  private String whole(@Nullable Die type, Location at) {
    long size = Types.sizeOf(type, frame);
    boolean unmapped =
        size > 0
            && at instanceof Location.Memory(FrameState state, long address)
            && state.memory(address, 1) == null
            && state.memory(address + size - 1, 1) == null;
    return unmapped ? Unavailable.unavailable().text() : value(type, at);
  }

  private String value(@Nullable Die declared, Location at) {
    Die type = Types.underlying(declared);
    if (type == null) {
      return "<unknown type>";
    }
    return guarded(
        () ->
            switch (type.tag()) {
              case Tag.POINTER_TYPE, Tag.UNSPECIFIED_TYPE, Tag.SUBROUTINE_TYPE -> pointer(type, at);
              case Tag.PTR_TO_MEMBER_TYPE -> hex(at.unsigned(Long.BYTES));
              case Tag.REFERENCE_TYPE, Tag.RVALUE_REFERENCE_TYPE -> reference(type, at);
              case Tag.ARRAY_TYPE -> array(type.type(), Types.lengths(type, frame), at);
              case Tag.STRUCTURE_TYPE, Tag.CLASS_TYPE, Tag.UNION_TYPE -> structure(type, at);
              case Tag.BASE_TYPE, Tag.ENUMERATION_TYPE -> scalar(type, at);
              default -> "<unknown type>";
            });
  }

  private String guarded(Supplier<String> printer) {
    if (depth >= MAX_DEPTH || ++steps > MAX_STEPS) {
      return "...";
    }
    depth++;
    try {
      return printer.get();
    } catch (Unavailable e) {
      return e.text();
    } finally {
      depth--;
    }
  }

  private String scalar(Die type, Location at) {
    long size = Types.sizeOf(type, frame);
    if (size == 0 || size > MAX_SCALAR_BYTES) {
      return size == 0 ? "()" : "<unknown type>";
    }
    int width = (int) size * Byte.SIZE;
    int used = Scalars.isFloat(type) ? Floats.significantBits(width, type.name()) : width;
    return Scalars.print(type, at.bits(0, used), width);
  }

  private static String hex(long value) {
    return "0x" + Long.toHexString(value);
  }

  private String pointer(Die type, Location at) {
    long address = at.unsigned(Long.BYTES);
    Die target = type.tag() == Tag.POINTER_TYPE ? Types.underlying(type.type()) : null;
    String function = Types.is(target, Tag.SUBROUTINE_TYPE) ? frame.functionName(address) : null;
    if (function != null) {
      return hex(address) + " <" + function + ">";
    }
    boolean text = Scalars.isChar(target);
    return hex(address)
        + (text && address != 0 ? " " + StringPrinter.terminated(frame.memory(address)) : "");
  }

  /** Only a reference that is itself the variable is followed. */
  private String reference(Die type, Location at) {
    long address = at.unsigned(Long.BYTES);
    if (depth > 1) {
      return "@" + hex(address);
    }
    return "@" + hex(address) + ": " + whole(type.type(), frame.memory(address));
  }

  private String array(@Nullable Die element, List<Long> lengths, Location at) {
    long length = lengths.isEmpty() ? Types.UNKNOWN : lengths.getFirst();
    if (length <= 0 || lengths.contains(Types.UNKNOWN)) {
      return at instanceof Location.Memory memory ? hex(memory.address()) : "{}";
    }
    List<Long> inner = lengths.subList(1, lengths.size());
    if (inner.isEmpty() && Scalars.isChar(Types.underlying(element))) {
      try {
        boolean terminated = length <= MAX_TEXT_BYTES && at.plus(length - 1).unsigned(1) == 0;
        return StringPrinter.counted(at, terminated ? length - 1 : length, MAX_TEXT_BYTES);
      } catch (Unavailable e) {
        // Some of the characters are missing, so they are listed one by one.
      }
    }
    long stride = inner.stream().reduce(Types.sizeOf(element, frame), (a, b) -> a * b);
    return elements(
        length,
        index -> {
          Location place = at.plus(index * stride);
          return inner.isEmpty()
              ? value(element, place)
              : guarded(() -> array(element, inner, place));
        });
  }

  private String elements(long length, LongFunction<String> element) {
    var text = new StringJoiner(", ");
    long index = 0;
    int shown = 0;
    String next = length > 0 ? element.apply(0) : "";
    while (index < length && shown < StringPrinter.MAX_ELEMENTS && hasRoom(text)) {
      String current = next;
      long start = index;
      do {
        next = ++index < length ? element.apply(index) : "";
      } while (index < length && next.equals(current) && steps < MAX_STEPS);
      long run = index - start;
      if (run > StringPrinter.MAX_RUN) {
        text.add(current + " <repeats " + run + " times>");
      } else {
        Collections.nCopies((int) run, current).forEach(text::add);
      }
      shown += (int) Math.min(run, StringPrinter.MAX_RUN);
    }
    return "{" + text + (index < length ? "...}" : "}");
  }

  private boolean hasRoom(StringJoiner text) {
    return text.length() < MAX_LENGTH && steps < MAX_STEPS;
  }

  private String structure(Die type, Location at) {
    if (type.has(At.DECLARATION)) {
      return "<incomplete type>";
    }
    List<Die> variants = type.children(Tag.VARIANT_PART);
    if (!variants.isEmpty()) {
      return variant(variants.getFirst(), at);
    }
    List<Die> members =
        type.children(Tag.MEMBER).stream().filter(m -> !m.has(At.DECLARATION)).toList();
    if (isSlice(type, members)) {
      return slice(type, members, at);
    }
    var text = new StringJoiner(", ", "{", "}");
    for (Die base : type.children(Tag.INHERITANCE)) {
      text.add(
          "<"
              + Types.nameOf(Types.underlying(base.type()), frame)
              + "> = "
              + guarded(() -> member(base, at)));
    }
    for (Die member : members) {
      if (!hasRoom(text)) {
        return text.add("...").toString();
      }
      String name = member.name();
      text.add((name == null ? "" : name + " = ") + member(member, at));
    }
    return (members.isEmpty() ? text.add("<No data fields>") : text).toString();
  }

  private String member(Die member, Location object) {
    try {
      Location at = placeOf(member, object);
      long width = member.number(At.BIT_SIZE, 0);
      Die type = Types.underlying(member.type());
      if (width <= 0 || width > MAX_SCALAR_BYTES * Byte.SIZE || type == null) {
        return value(type, at);
      }
      long offset = member.number(At.DATA_BIT_OFFSET, 0);
      if (member.has(At.BIT_OFFSET)) {
        // The older attribute counts from the most significant bit of the storage unit.
        long storage = member.number(At.BYTE_SIZE, Types.sizeOf(type, frame)) * Byte.SIZE;
        offset = storage - member.number(At.BIT_OFFSET, 0) - width;
      }
      return Scalars.print(type, at.bits(offset, (int) width), (int) width);
    } catch (Unavailable e) {
      return e.text();
    }
  }

  private Location placeOf(Die member, Location object) {
    Attribute place = member.own(At.DATA_MEMBER_LOCATION);
    if (place == null || !place.isBlock()) {
      return object.plus(place == null ? 0 : place.number());
    } else if (object instanceof Location.Memory memory) {
      return new Expression(frame, member.unit(), false)
          .startingWith(memory.address())
          .locate(place.block());
    }
    throw Unavailable.optimizedOut();
  }

  /** Rust's {@code &str} and {@code &[T]}, and Go's strings and slices: a pointer and a length. */
  private static boolean isSlice(Die type, List<Die> members) {
    if (members.size() < 2 || !Types.is(members.getFirst().type(), Tag.POINTER_TYPE)) {
      return false;
    }
    String name = Objects.requireNonNullElse(type.name(), "");
    return type.unit().isRust()
        ? name.matches("&(mut )?(str|\\[.*)")
        : type.unit().isGo() && (name.equals("string") || name.startsWith("[]"));
  }

  private String slice(Die type, List<Die> members, Location at) {
    Location data = frame.memory(placeOf(members.get(0), at).unsigned(Long.BYTES));
    long length = placeOf(members.get(1), at).unsigned(Long.BYTES);
    if (Set.of("&str", "&mut str", "string").contains(type.name())) {
      return StringPrinter.counted(data, length, MAX_TEXT_BYTES);
    }
    Die element = Objects.requireNonNull(members.getFirst().type()).type();
    long stride = Types.sizeOf(element, frame);
    return elements(length, index -> value(element, data.plus(index * stride)));
  }

  /** A Rust enum, as {@code None}, {@code Some(5)} or {@code Point{x = 1}}. */
  private String variant(Die part, Location at) {
    Die tag = part.reference(At.DISCR);
    int size = tag == null ? 0 : Math.clamp(Types.sizeOf(tag.type(), frame), 0, Long.BYTES);
    long actual = tag == null ? 0 : placeOf(tag, at).unsigned(size);
    Die chosen = null;
    for (Die variant : part.children(Tag.VARIANT)) {
      Attribute value = variant.own(At.DISCR_VALUE);
      if (value == null ? chosen == null : matches(value, actual, size)) {
        chosen = variant;
      }
    }
    List<Die> members = chosen == null ? List.of() : chosen.children(Tag.MEMBER);
    Die payload = members.isEmpty() ? null : members.getFirst().type();
    if (payload == null) {
      return "<invalid variant>";
    }
    String name = members.getFirst().name();
    Location place = placeOf(members.getFirst(), at);
    List<Die> fields = payload.children(Tag.MEMBER);
    if (!fields.isEmpty() && !"__0".equals(fields.getFirst().name())) {
      return name + value(payload, place);
    }
    var text = new StringJoiner(", ", "(", ")").setEmptyValue("");
    fields.forEach(field -> text.add(member(field, place)));
    return name + text;
  }

  private static boolean matches(Attribute value, long actual, int size) {
    long expected = value.isBlock() ? value.block().unsigned(size) : value.number();
    return (expected ^ actual) << (Long.SIZE - size * Byte.SIZE) == 0;
  }
}
