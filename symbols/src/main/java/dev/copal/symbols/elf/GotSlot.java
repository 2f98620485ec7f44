package dev.copal.symbols.elf;

import org.jspecify.annotations.Nullable;

/**
 * A pointer that the loader fills in.
 *
 * @param name the function or object that it will point to, spelled like {@link Symbol#name}; null
 *     for an IFUNC whose symbol was stripped
 */
public record GotSlot(long address, @Nullable String name) {}
