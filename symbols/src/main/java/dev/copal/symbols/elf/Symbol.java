package dev.copal.symbols.elf;

/**
 * One name from the symbol tables.
 *
 * @param name demangled, without parameters, version or suffixes such as {@code .constprop.0}
 * @param rawName as the linker sees it, without the version
 * @param address the ELF address; for {@link Kind#TLS}, the offset in the file's thread-local block
 * @param global false for a name that is private to one source file
 */
public record Symbol(
    String name, String rawName, long address, long size, Kind kind, boolean global) {
  /** What a symbol names. */
  public enum Kind {
    FUNCTION,
    /** A resolver, which returns the address of the function that has this name. */
    IFUNC,
    OBJECT,
    TLS,
    /** A place with no declared type, as in hand-written assembly. */
    LABEL
  }

  /** Whether this is a rarely run part that the compiler moved out of a function, not an entry. */
  public boolean isColdPart() {
    return !name.equals(rawName) && SymbolNames.coldOwner(rawName) != null;
  }
}
