package dev.copal.symbols.elf;

import dev.copal.symbols.demangle.Demangler;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns the linker's names into the ones that source code uses. */
public final class SymbolNames {
  private static final Pattern CLONE_SUFFIX =
      Pattern.compile(
          "\\.(?:(?:constprop|isra|part|lto_priv|clone|llvm|__uniq|specialized)\\.\\d+"
              + "|cold|localalias)(?:\\.|$)");
  private static final Pattern COLD_SUFFIX = Pattern.compile("\\.cold(?:\\.\\d+)?$");

  /** How gcc tells apart static variables and nested functions that share a name. */
  private static final Pattern NUMBERED = Pattern.compile("([^.]+)\\.\\d+");

  private static final String GO_ASSEMBLY_SUFFIX = ".abi0";

  private SymbolNames() {}

  public static String plain(String raw) {
    String demangled = Demangler.name(raw);
    if (!demangled.equals(raw) || raw.indexOf('.') <= 0) {
      return demangled;
    }
    Matcher suffix = CLONE_SUFFIX.matcher(raw);
    String stem = suffix.find() ? raw.substring(0, suffix.start()) : raw;
    Matcher numbered = NUMBERED.matcher(stem);
    return numbered.matches() ? numbered.group(1) : stem;
  }

  /** In Go, dots are part of the name: {@code main.cold} is a function like any other. */
  static String plainGo(String raw) {
    return raw.endsWith(GO_ASSEMBLY_SUFFIX)
        ? raw.substring(0, raw.length() - GO_ASSEMBLY_SUFFIX.length())
        : Demangler.name(raw);
  }

  /** The raw name of the function that a cold part was split from; null for any other name. */
  static @Nullable String coldOwner(String raw) {
    if (!raw.contains(".cold")) {
      return null;
    }
    Matcher suffix = COLD_SUFFIX.matcher(raw);
    return suffix.find() ? raw.substring(0, suffix.start()) : null;
  }
}
