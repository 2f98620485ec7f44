package dev.copal.symbols.types;

/**
 * A variable that lives as long as the process or the thread.
 *
 * @param name with its namespaces, classes and function, joined by {@code ::}
 * @param address the ELF address, or the offset in the thread-local block
 */
public record StaticVariable(String name, Type type, long address, boolean threadLocal) {
  /** In bytes; 0 if unknown. */
  public long size() {
    return type.size();
  }
}
