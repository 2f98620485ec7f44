package dev.copal.symbols.dwarf;

import dev.copal.symbols.elf.SectionReader;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A debugging information entry. Its attributes are decoded each time they are asked for. */
public record Die(Unit unit, int index) {
  /** Real chains are three long: an inlined copy, the abstract function, its declaration. */
  private static final int MAX_ORIGINS = 8;

  public int tag() {
    return unit.tree().tag(index);
  }

  public @Nullable Die parent() {
    int parent = unit.tree().parent(index);
    return parent < 0 ? null : new Die(unit, parent);
  }

  public List<Die> children() {
    DieTree tree = unit.tree();
    List<Die> children = new ArrayList<>();
    for (int child = index + 1; child < tree.end(index); child = tree.end(child)) {
      children.add(new Die(unit, child));
    }
    return children;
  }

  public List<Die> children(int tag) {
    return children().stream().filter(child -> child.tag() == tag).toList();
  }

  /** An attribute of this very entry. */
  public @Nullable Attribute own(int name) {
    // The root is found without the tree, so that looking for a unit does not read all of them.
    SectionReader in = index == 0 ? unit.entries() : unit.entries().seek(unit.tree().offset(index));
    for (Abbreviations.Field field : unit.layout(in.uleb()).fields()) {
      long value = unit.readValue(in, field.form());
      if (field.name() == name) {
        long number = field.form() == Form.IMPLICIT_CONST ? field.implicitValue() : value;
        return new Attribute(unit, unit.section(), field.form(), number);
      }
    }
    return null;
  }

  /** An attribute of this entry, or of one that it is an instance or the definition of. */
  public @Nullable Attribute inherited(int name) {
    Die die = this;
    for (int i = 0; die != null && i < MAX_ORIGINS; i++) {
      Attribute attribute = die.own(name);
      if (attribute != null) {
        return attribute;
      }
      die = die.origin();
    }
    return null;
  }

  public @Nullable Die origin() {
    Attribute link = own(At.ABSTRACT_ORIGIN);
    link = link != null ? link : own(At.SPECIFICATION);
    return link == null ? null : link.reference();
  }

  /** The end of the chain of origins: the entry that sits in the scope where it was declared. */
  public Die declaration() {
    Die die = this;
    for (int i = 0; i < MAX_ORIGINS; i++) {
      Die origin = die.origin();
      if (origin == null) {
        break;
      }
      die = origin;
    }
    return die;
  }

  public boolean has(int name) {
    return own(name) != null;
  }

  public long number(int name, long fallback) {
    Attribute attribute = own(name);
    return attribute == null || attribute.isBlock() ? fallback : attribute.number();
  }

  @Nullable String string(int name) {
    Attribute attribute = inherited(name);
    return attribute == null ? null : attribute.string();
  }

  public @Nullable Die reference(int name) {
    Attribute attribute = inherited(name);
    return attribute == null ? null : attribute.reference();
  }

  public @Nullable String name() {
    return string(At.NAME);
  }

  /** The name of its symbol, if it has one. */
  public @Nullable String linkageName() {
    String raw = string(At.LINKAGE_NAME);
    return raw != null ? raw : name();
  }

  /** Null for {@code void}. */
  public @Nullable Die type() {
    Die type = reference(At.TYPE);
    return type != null && type.has(At.SIGNATURE) ? type.reference(At.SIGNATURE) : type;
  }

  public boolean covers(long address) {
    for (AddressLists.Range range : AddressLists.ranges(this)) {
      if (range.contains(address)) {
        return true;
      }
    }
    return false;
  }
}
