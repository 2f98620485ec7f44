package dev.copal.program.names;

/** What some machine code is a part of. {@link OwnCode} has the rule. */
public enum CodeKind {
  /**
   * The executable or one of its own libraries, with any library source that is compiled into them.
   */
  PROGRAM,
  /** The loader, libc, or another library that comes with the language. */
  RUNTIME,
  /** The PLT, whose stubs only lead to other functions. */
  STUB,
  /** No ELF file: generated code, or nothing at all. */
  NONE
}
