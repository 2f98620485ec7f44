package dev.copal.diagnosis.check;

import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The functions of a program's own allocator. Each takes the arena as its first argument, unless
 * the first is the size or the block.
 *
 * @param allocators each with the position of its size argument, from 1; 0 to take that from the
 *     debug information
 * @param resets which free all blocks of an arena
 * @param frees which free the block that is one of their arguments
 */
public record Arenas(Map<String, Integer> allocators, Set<String> resets, Set<String> frees) {
  public static final Arenas NONE = new Arenas(Map.of(), Set.of(), Set.of());

  Stream<String> names() {
    return Stream.of(allocators.keySet(), resets, frees).flatMap(Set::stream);
  }
}
