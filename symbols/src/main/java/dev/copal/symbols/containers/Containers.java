package dev.copal.symbols.containers;

import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.DieNames;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.values.Value;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Knows a container by the name of its type. */
public final class Containers {
  private static final Map<String, Function<Value, Contents>> BY_TEMPLATE =
      Map.ofEntries(
          Map.entry("std::basic_string", StdString::string),
          Map.entry("std::basic_string_view", StdString::view),
          Map.entry("std::vector", StdVector::of),
          Map.entry("std::array", StdVector::array),
          Map.entry("std::deque", StdDeque::of),
          Map.entry("std::list", StdList::of),
          Map.entry("std::map", StdTree::map),
          Map.entry("std::multimap", StdTree::map),
          Map.entry("std::set", StdTree::set),
          Map.entry("std::multiset", StdTree::set),
          Map.entry("std::unordered_map", StdHashTable::map),
          Map.entry("std::unordered_multimap", StdHashTable::map),
          Map.entry("std::unordered_set", StdHashTable::set),
          Map.entry("std::unordered_multiset", StdHashTable::set),
          Map.entry("std::stack", Containers::adapted),
          Map.entry("std::queue", Containers::adapted),
          Map.entry("std::priority_queue", Containers::adapted),
          Map.entry("std::unique_ptr", StdPointer::unique),
          Map.entry("std::shared_ptr", StdPointer::shared),
          Map.entry("std::optional", StdOptional::of),
          Map.entry("std::variant", StdVariant::of),
          Map.entry("std::tuple", StdTuple::of),
          Map.entry("alloc::string::String", RustVec::string),
          Map.entry("alloc::vec::Vec", RustVec::of),
          Map.entry("alloc::collections::vec_deque::VecDeque", RustVec::deque),
          Map.entry("alloc::rc::Rc", RustPointer::counted),
          Map.entry("alloc::sync::Arc", RustPointer::counted),
          Map.entry("std::collections::hash::map::HashMap", RustHashMap::of),
          Map.entry("std::collections::hash::set::HashSet", set -> RustHashMap.of(set).keys()),
          Map.entry("runtime.eface", GoInterface::of),
          Map.entry("runtime.iface", GoInterface::of));

  private Containers() {}

  /**
   * Null unless the value is a container whose layout is as expected.
   *
   * @throws Unavailable if it is one, but cannot be read or is corrupt
   */
  public static @Nullable Contents of(Value value) {
    Die type = value.type().underlying();
    if (type == null
        || (value.kind() != Value.Kind.STRUCTURE && value.kind() != Value.Kind.POINTER)
        || type.unit().isC()) {
      return null;
    }
    try {
      if (value.kind() == Value.Kind.POINTER) {
        return type.unit().isGo()
            ? GoMap.of(value)
            : type.unit().isRust() ? RustPointer.boxed(value) : null;
      }
      Function<Value, Contents> reader = BY_TEMPLATE.get(templateOf(type));
      if (reader != null) {
        return reader.apply(value);
      }
      return Slice.is(value) ? Slice.of(value) : type.unit().isRust() ? RustEnum.of(value) : null;
    } catch (Innards.UnknownLayout _) {
      return null;
    }
  }

  /**
   * Whether a structure is a container whose own members mean nothing to a user. This reads no
   * memory.
   */
  public static boolean isOpaque(Value structure) {
    Die type = structure.type().underlying();
    if (type == null || type.unit().isC()) {
      return false;
    }
    String template = templateOf(type);
    return (BY_TEMPLATE.containsKey(template) && !template.equals("std::array"))
        || Slice.is(structure)
        || !type.children(Tag.VARIANT_PART).isEmpty();
  }

  private static String templateOf(Die type) {
    return DieNames.canonical(
        DieNames.withoutArguments(String.valueOf(DieNames.qualified(type, false))));
  }

  private static Contents adapted(Value adapter) {
    Contents inner = of(Innards.find(adapter, "c"));
    if (inner == null) {
      throw new Innards.UnknownLayout();
    }
    return inner;
  }
}
