package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.DieNames;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.Expression;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.dwarf.expression.Unavailable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A data member or a base class of a structure.
 *
 * @param name null for a base class, or for an anonymous structure or union
 */
public record Member(@Nullable String name, Value value, boolean base) {
  private static final int WIDEST_BIT_FIELD = 256;

  /** Damaged types can contain themselves. */
  private static final int MAX_DEPTH = 32;

  /** The base classes and then the members. */
  public static List<Member> of(Value structure) {
    Die type = structure.definition();
    List<Member> members = new ArrayList<>();
    for (Die child : type.children(Tag.INHERITANCE)) {
      members.add(new Member(null, valueOf(child, structure), true));
    }
    for (Die child : type.children(Tag.MEMBER)) {
      if (!child.has(At.DECLARATION)) {
        members.add(new Member(child.name(), valueOf(child, structure), false));
      }
    }
    return members;
  }

  /**
   * The member that a name means in a structure. One of its own hides those of its base classes.
   */
  public static @Nullable Value named(Value structure, String name) {
    return named(structure, name, 0);
  }

  private static @Nullable Value named(Value structure, String name, int depth) {
    List<Member> members =
        structure.kind() == Value.Kind.STRUCTURE && depth < MAX_DEPTH ? of(structure) : List.of();
    for (Member member : members) {
      if (name.equals(member.name)) {
        return member.value;
      }
    }
    Value found = null;
    for (Member member : members) {
      Value inner = member.name == null ? named(member.value, name, depth + 1) : null;
      if (inner != null && found != null && !inner.location().equals(found.location())) {
        throw Unavailable.because("several base classes have " + name);
      }
      found = inner != null ? inner : found;
    }
    return found;
  }

  /** The named members, with those of base classes and anonymous members in their places. */
  public static List<Member> flattened(Value structure) {
    return flattened(structure, 0).toList();
  }

  private static Stream<Member> flattened(Value structure, int depth) {
    return of(structure).stream()
        .flatMap(
            member ->
                member.name != null
                    ? Stream.of(member)
                    : member.value.kind() == Value.Kind.STRUCTURE && depth < MAX_DEPTH
                        ? flattened(member.value, depth + 1)
                        : Stream.empty());
  }

  /** The part of an object that is of a class, if it is one or derives from one. */
  public static @Nullable Value asBase(Value object, Die wanted) {
    return asBase(object, DieNames.canonical(String.valueOf(DieNames.qualified(wanted, false))), 0);
  }

  private static @Nullable Value asBase(Value object, String wanted, int depth) {
    if (object.kind() != Value.Kind.STRUCTURE || depth > MAX_DEPTH) {
      return null;
    }
    String name = DieNames.qualified(object.definition(), false);
    if (name != null && DieNames.canonical(name).equals(wanted)) {
      return object;
    }
    return of(object).stream()
        .filter(Member::base)
        .map(member -> asBase(member.value, wanted, depth + 1))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /** The value that a member's entry describes in an object. */
  public static Value valueOf(Die member, Value object) {
    Value value = object.other(DataType.of(member.type()), placeOf(member, object));
    long width = member.number(At.BIT_SIZE, 0);
    if (width <= 0 || width > WIDEST_BIT_FIELD) {
      return value;
    }
    long offset = member.number(At.DATA_BIT_OFFSET, 0);
    if (member.has(At.BIT_OFFSET)) {
      // The older attribute counts from the most significant bit of the storage unit.
      long storage = member.number(At.BYTE_SIZE, value.size()) * Byte.SIZE;
      offset = storage - member.number(At.BIT_OFFSET, 0) - width;
    }
    return value.withBits(offset, (int) width);
  }

  private static Location placeOf(Die member, Value object) {
    Attribute place = member.own(At.DATA_MEMBER_LOCATION);
    if (place == null || !place.isBlock()) {
      return object.location().plus(place == null ? 0 : place.number());
    }
    OptionalLong address = object.address();
    return address.isEmpty()
        ? new Location.Missing(Unavailable.optimizedOut())
        : new Expression(object.frame(), member.unit(), false)
            .startingWith(address.getAsLong())
            .locate(place.block());
  }
}
