package dev.copal.program.names;

import dev.copal.symbols.ObjectFile;

/**
 * An address inside a loaded ELF file.
 *
 * @param runtimeStart the ELF address from which on the file's code is the runtime's
 */
public record CodeAddress(
    String module, ObjectFile file, long elfAddress, long loadBias, long runtimeStart) {
  /**
   * The same address in a call of the named function, which the linker may have folded with others.
   */
  public CodeAddress inCallOf(String function) {
    return kind() == CodeKind.PROGRAM
        ? new CodeAddress(
            module, file.seenFrom(function, elfAddress), elfAddress, loadBias, runtimeStart)
        : this;
  }

  /**
   * Whether it is in a function of the program that has aliases, or that others were folded into.
   */
  public boolean hasSeveralNames() {
    return kind() == CodeKind.PROGRAM && file.isShared(elfAddress);
  }

  /** This reads no debug information. */
  public CodeKind kind() {
    if (file.isPlt(elfAddress)) {
      return CodeKind.STUB;
    }
    return elfAddress < runtimeStart ? CodeKind.PROGRAM : CodeKind.RUNTIME;
  }
}
