package dev.copal.symbols.types;

/**
 * The type of a variable.
 *
 * @param name as C would declare it, or its own name in Rust and Go
 * @param size in bytes; 0 if unknown
 * @param encoding what its bits mean, through any typedefs
 */
public record Type(String name, long size, Encoding encoding) {
  /** How to read a value as a number. */
  public enum Encoding {
    SIGNED,
    UNSIGNED,
    FLOAT,
    /** It is not one number: a pointer, an array or a structure. */
    OTHER
  }
}
