package dev.copal.symbols.containers;

import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Rust's {@code &str}, {@code &[T]} and their boxes, and Go's strings and slices: a pointer and a
 * length.
 */
final class Slice {
  private static final Pattern RUST =
      Pattern.compile("(?:&(?:mut )?|alloc::boxed::Box<)(?:(str\\b(?!:))|\\[).*");

  private Slice() {}

  static boolean is(Value value) {
    String name = value.type().entryName();
    return value.isIn(Unit::isRust)
        ? RUST.matcher(name).matches()
        : value.isIn(Unit::isGo)
            && (name.equals("string") || name.startsWith("[]") || isNamedGoSlice(value));
  }

  static Contents of(Value value) {
    Value data = Innards.find(value, "data_ptr", "str", "array");
    long length = Innards.word(value, "length", "len");
    Matcher rust = RUST.matcher(value.type().entryName());
    boolean text = rust.matches() ? rust.group(1) != null : Member.named(value, "str") != null;
    return text
        ? Innards.text(value, data.word(), length, 1)
        : Innards.array(value, data.targetType(), data.word(), length);
  }

  /** As with {@code type Names []string}. */
  private static boolean isNamedGoSlice(Value value) {
    List<@Nullable String> members =
        Member.of(value).stream().<@Nullable String>map(Member::name).toList();
    boolean shaped =
        members.equals(List.of("array", "len", "cap")) || members.equals(List.of("str", "len"));
    return shaped && !String.valueOf(value.definition().name()).startsWith("runtime.");
  }
}
