package dev.copal.index.lookup.memory;

import dev.copal.trace.model.Mapping;

/**
 * A range that was mapped in one way from one tick to another. When part of a mapping changes, that
 * part ends and the rest goes on.
 *
 * @param pid the process that the address space was made for
 * @param endTime {@code Recording#NEVER} if the trace ends first
 */
public record MappingLife(int pid, int space, Mapping mapping, long startTime, long endTime) {}
