package dev.copal.symbols.demangle;

/**
 * Demangles C++ and Rust symbols. A name that is not mangled, or not understood, comes back
 * unchanged. C++ is spelled as {@code c++filt} spells it.
 */
public final class Demangler {
  private Demangler() {}

  /** The qualified name alone: no parameters, return type, ABI tag, hash or clone suffix. */
  public static String name(String symbol) {
    return demangle(symbol, false);
  }

  /** With the return type and parameters that a C++ symbol has, which tell overloads apart. */
  public static String signature(String symbol) {
    return demangle(symbol, true);
  }

  /** A C++ type, as the name of its {@code std::type_info} has it. */
  public static String type(String mangled) {
    try {
      return new CxxPrinter(true).text(new CxxNames(new Input(mangled, 0), false).types.type());
    } catch (NotUnderstood e) {
      return mangled;
    }
  }

  private static String demangle(String symbol, boolean full) {
    try {
      if (symbol.startsWith("_R")) {
        return new RustV0(symbol).demangle();
      }
      if (!symbol.startsWith("_Z")) {
        return symbol;
      }
      String rust = RustLegacy.demangle(symbol);
      if (rust != null) {
        return rust;
      }
      try {
        return cxx(symbol, full, false);
      } catch (NotUnderstood e) {
        return cxx(symbol, full, true);
      }
    } catch (NotUnderstood e) {
      return symbol;
    }
  }

  private static String cxx(String symbol, boolean full, boolean gccScopes) {
    var parser = new CxxNames(new Input(symbol, "_Z".length()), gccScopes);
    var printer = new CxxPrinter(full);
    return full ? printer.text(parser.symbol()) : printer.bareName(parser.leadingName());
  }
}
