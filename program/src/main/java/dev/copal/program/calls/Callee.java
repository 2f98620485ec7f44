package dev.copal.program.calls;

import org.jspecify.annotations.Nullable;

/**
 * What was called.
 *
 * @param name as the caller's source spelled it; {@code a.out+0x1139} in stripped code, and null in
 *     generated code
 * @param pc its first instruction
 */
public record Callee(@Nullable String name, long pc) {}
