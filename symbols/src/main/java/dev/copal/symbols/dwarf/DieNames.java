package dev.copal.symbols.dwarf;

import dev.copal.symbols.demangle.Demangler;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Qualified names of functions, variables and types. */
public final class DieNames {
  private static final int MAX_SCOPES = 32;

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
