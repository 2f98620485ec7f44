package dev.copal.program.names;

import dev.copal.symbols.ObjectFile;

/**
 * An address inside a loaded ELF file.
 *
 * @param runtimeStart the ELF address from which on the file's code is the runtime's
 */
public record CodeAddress(
    String module, ObjectFile file, long elfAddress, long loadBias, long runtimeStart) {
  /** This reads no debug information. */
  public CodeKind kind() {
    if (file.isPlt(elfAddress)) {
      return CodeKind.STUB;
    }
    return elfAddress < runtimeStart ? CodeKind.PROGRAM : CodeKind.RUNTIME;
  }
}
