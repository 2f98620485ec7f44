package dev.copal.program.names;

import dev.copal.symbols.ObjectFile;

/** An address inside a loaded ELF file. */
public record CodeAddress(String module, ObjectFile file, long elfAddress, long loadBias) {}
