package dev.copal.symbols.types;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.DieNames;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Unavailable;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The names and sizes of types. A null type is {@code void}. */
public final class Types {
  public static final long UNKNOWN = -1;

  private static final int MAX_STEPS = 256;

  /** For the bounds of variable-length arrays. */
  private final @Nullable EvaluationContext frame;

  /** Damaged types can contain themselves. */
  private int steps;

  private Types(@Nullable EvaluationContext frame) {
    this.frame = frame;
  }

  public static Type of(@Nullable Die type, @Nullable EvaluationContext frame) {
    return new Type(nameOf(type, frame), sizeOf(type, frame), encodingOf(underlying(type)));
  }

  public static Type.Encoding encodingOf(@Nullable Die type) {
    if (type == null || (type.tag() != Tag.BASE_TYPE && type.tag() != Tag.ENUMERATION_TYPE)) {
      return Type.Encoding.OTHER;
    } else if (Scalars.isAnyFloat(type)) {
      return Scalars.isFloat(type) ? Type.Encoding.FLOAT : Type.Encoding.OTHER;
    }
    return Scalars.isSigned(type) ? Type.Encoding.SIGNED : Type.Encoding.UNSIGNED;
  }

  public static String nameOf(@Nullable Die type, @Nullable EvaluationContext frame) {
    return new Types(frame).declare(type, "", "");
  }

  public static long sizeOf(@Nullable Die type, @Nullable EvaluationContext frame) {
    return new Types(frame).size(type);
  }

  /** Looks through typedefs and qualifiers. */
  public static @Nullable Die underlying(@Nullable Die type) {
    Die die = type;
    for (int i = 0; i < MAX_STEPS; i++) {
      if (die == null || (die.tag() != Tag.TYPEDEF && qualifier(die).isEmpty())) {
        return die;
      }
      die = die.type();
    }
    return null;
  }

  private static String qualifier(Die type) {
    return switch (type.tag()) {
      case Tag.CONST_TYPE -> "const";
      case Tag.VOLATILE_TYPE -> "volatile";
      case Tag.RESTRICT_TYPE -> "restrict";
      case Tag.ATOMIC_TYPE -> "_Atomic";
      default -> "";
    };
  }

  private List<Long> lengths(Die array) {
    return Dimension.all(array, frame).stream().map(Dimension::length).toList();
  }

  private long size(@Nullable Die declared) {
    Die type = underlying(declared);
    if (type == null || ++steps > MAX_STEPS) {
      return 0;
    }
    Attribute size = type.own(At.BYTE_SIZE);
    if (size != null && size.isConstant()) {
      return Math.max(0, size.number());
    }
    if (type.has(At.DECLARATION)) {
      return sizeOfDeclared(type);
    }
    return switch (type.tag()) {
      case Tag.STRING_TYPE -> stringLength(type);
      case Tag.POINTER_TYPE, Tag.REFERENCE_TYPE, Tag.RVALUE_REFERENCE_TYPE, Tag.UNSPECIFIED_TYPE ->
          Long.BYTES;
      case Tag.PTR_TO_MEMBER_TYPE ->
          is(underlying(type.type()), Tag.SUBROUTINE_TYPE) ? 2L * Long.BYTES : Long.BYTES;
      case Tag.ENUMERATION_TYPE -> size(type.type());
      case Tag.ARRAY_TYPE ->
          Math.max(
              0, lengths(type).stream().reduce(size(type.type()), (a, b) -> a * Math.max(0, b)));
      default -> 0;
    };
  }

  /**
   * clang leaves the description of {@code std::string} to a library that seldom has any. Its ABI
   * is fixed.
   */
  private long sizeOfDeclared(Die type) {
    String name = String.valueOf(DieNames.qualified(type, false));
    if (name.startsWith("std::__cxx11::basic_string<")) {
      return 4L * Long.BYTES;
    } else if (name.startsWith("std::__1::basic_string<")) {
      return 3L * Long.BYTES;
    }
    return frame == null ? 0 : Math.max(0, frame.definitionOf(type).number(At.BYTE_SIZE, 0));
  }

  /** Of a Fortran string. The attribute names a variable, or gives the place of one. */
  private long stringLength(Die type) {
    Attribute length = type.own(At.STRING_LENGTH);
    if (length == null || frame == null) {
      return 0;
    }
    try {
      int size = Math.clamp(type.number(At.STRING_LENGTH_BYTE_SIZE, Long.BYTES), 1, Long.BYTES);
      return Math.max(
          0,
          length.reference() != null ? frame.bound(length) : frame.evaluate(length).unsigned(size));
    } catch (Unavailable e) {
      return 0;
    }
  }

  public static boolean is(@Nullable Die type, int tag) {
    return type != null && type.tag() == tag;
  }

  /** Builds a C declaration from the inside out: {@code declarator} is what is there so far. */
  private String declare(@Nullable Die type, String qualifiers, String declarator) {
    if (type == null || ++steps > MAX_STEPS) {
      return words(qualifiers, type == null ? "void" : "...", declarator);
    }
    String name = DieNames.qualified(type, false);
    if (name != null && type.tag() != Tag.ARRAY_TYPE) {
      return words(
          qualifiers, type.unit().isC() ? words(keyword(type), type.name()) : name, declarator);
    }
    return switch (type.tag()) {
      case Tag.CONST_TYPE, Tag.VOLATILE_TYPE, Tag.RESTRICT_TYPE, Tag.ATOMIC_TYPE -> {
        String added = qualifiers.contains(qualifier(type)) ? "" : qualifier(type);
        boolean first = type.tag() == Tag.CONST_TYPE;
        yield declare(
            type.type(), first ? words(added, qualifiers) : words(qualifiers, added), declarator);
      }
      case Tag.POINTER_TYPE -> indirect(type, "*", qualifiers, declarator);
      case Tag.REFERENCE_TYPE -> indirect(type, "&", qualifiers, declarator);
      case Tag.RVALUE_REFERENCE_TYPE -> indirect(type, "&&", qualifiers, declarator);
      case Tag.PTR_TO_MEMBER_TYPE ->
          indirect(
              type,
              declare(type.reference(At.CONTAINING_TYPE), "", "") + "::*",
              qualifiers,
              declarator);
      case Tag.ARRAY_TYPE ->
          type.unit().isGo() && name != null ? name : array(type, qualifiers, declarator);
      case Tag.STRING_TYPE -> words("character*" + size(type), declarator);
      case Tag.SUBROUTINE_TYPE -> declare(type.type(), "", declarator + parameters(type));
      default -> words(qualifiers, keyword(type), "{...}", declarator);
    };
  }

  private String indirect(Die type, String symbol, String qualifiers, String declarator) {
    String inner =
        qualifiers.isEmpty() ? symbol + declarator : words(symbol, qualifiers, declarator);
    Die target = type.type();
    while (target != null && !qualifier(target).isEmpty() && ++steps < MAX_STEPS) {
      target = target.type();
    }
    boolean bindsTighter = is(target, Tag.ARRAY_TYPE) || is(target, Tag.SUBROUTINE_TYPE);
    return declare(type.type(), "", bindsTighter ? "(" + inner + ")" : inner);
  }

  private String array(Die type, String qualifiers, String declarator) {
    if (type.unit().isFortran()) {
      return Dimension.all(type, frame).reversed().stream()
          .map(Dimension::inFortran)
          .collect(Collectors.joining(",", declare(type.type(), "", "") + " (", ")"));
    }
    boolean rust = type.unit().isRust();
    var text = new StringBuilder(rust ? declare(type.type(), "", "") : declarator);
    for (long length : lengths(type)) {
      if (rust) {
        text.insert(0, '[').append("; ").append(length).append(']');
      } else {
        text.append(length == UNKNOWN ? "[]" : "[" + length + "]");
      }
    }
    return rust ? text.toString() : declare(type.type(), qualifiers, text.toString());
  }

  private String parameters(Die function) {
    var list = new StringJoiner(", ", "(", ")");
    boolean prototyped = !function.unit().isC() || function.has(At.PROTOTYPED);
    for (Die child : function.children()) {
      if (child.tag() == Tag.FORMAL_PARAMETER) {
        list.add(declare(child.type(), "", ""));
      } else if (child.tag() == Tag.UNSPECIFIED_PARAMETERS && prototyped) {
        list.add("...");
      }
    }
    return list.setEmptyValue(prototyped ? "(void)" : "()").toString();
  }

  private static String keyword(Die type) {
    return switch (type.tag()) {
      case Tag.STRUCTURE_TYPE -> "struct";
      case Tag.CLASS_TYPE -> "class";
      case Tag.UNION_TYPE -> "union";
      case Tag.ENUMERATION_TYPE -> "enum";
      default -> "";
    };
  }

  private static String words(@Nullable String... words) {
    var text = new StringJoiner(" ");
    for (String word : words) {
      if (word != null && !word.isEmpty()) {
        text.add(word);
      }
    }
    return text.toString();
  }
}
