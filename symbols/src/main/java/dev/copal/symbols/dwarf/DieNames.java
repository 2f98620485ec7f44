package dev.copal.symbols.dwarf;

import dev.copal.symbols.demangle.Demangler;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Qualified names of functions, variables and types. */
public final class DieNames {
  private static final int MAX_SCOPES = 32;
  private static final Pattern UNSPOKEN =
      Pattern.compile("\\(anonymous namespace\\)::|\\b__(cxx11|1|ndk1)::| ");

  private DieNames() {}

  /** The name of a function or static variable, spelled as its symbol is if it has one. */
  static @Nullable String linked(Die die) {
    String raw = die.string(At.LINKAGE_NAME);
    raw = raw != null ? raw : die.string(At.MIPS_LINKAGE_NAME);
    if (raw != null) {
      String demangled = Demangler.name(raw);
      if (!demangled.equals(raw)) {
        return demangled;
      }
    }
    return die.unit().isC() ? die.name() : qualified(die, true);
  }

  /**
   * Where the last part of a qualified name starts. Template arguments have scopes of their own.
   */
  public static int lastPart(String name) {
    int start = 0;
    for (int i = 0, depth = 0; i < name.length(); i++) {
      depth += name.charAt(i) == '<' ? 1 : name.charAt(i) == '>' ? -1 : 0;
      start = depth == 0 && name.startsWith("::", i) ? i + 2 : start;
    }
    return start;
  }

  /** As in {@code std::vector} for {@code std::vector<int>}. */
  public static String withoutArguments(String name) {
    int open = name.indexOf('<', lastPart(name));
    return open <= 0 ? name : name.substring(0, open);
  }

  /**
   * A form in which two spellings of a name are equal: without spaces, or namespaces that code
   * leaves out.
   */
  public static String canonical(String name) {
    return UNSPOKEN.matcher(name).replaceAll("");
  }

  /** The entry's name behind those of the namespaces, types and perhaps functions around it. */
  public static @Nullable String qualified(Die die, boolean throughFunctions) {
    String name = die.name();
    if (name == null) {
      return null;
    }
    var text = new StringBuilder(name);
    Die scope = die.declaration().parent();
    for (int i = 0; scope != null && i < MAX_SCOPES; i++) {
      if (scope.tag() == Tag.SUBPROGRAM && !throughFunctions) {
        break;
      }
      String prefix =
          switch (scope.tag()) {
            case Tag.NAMESPACE -> Objects.requireNonNullElse(scope.name(), "(anonymous namespace)");
            case Tag.STRUCTURE_TYPE, Tag.CLASS_TYPE, Tag.UNION_TYPE ->
                Objects.requireNonNullElse(scope.name(), "{unnamed type}");
            case Tag.SUBPROGRAM, Tag.ENUMERATION_TYPE -> scope.name();
            default -> null;
          };
      if (prefix != null) {
        text.insert(0, prefix + "::");
      }
      scope = scope.declaration().parent();
    }
    return text.toString();
  }
}
