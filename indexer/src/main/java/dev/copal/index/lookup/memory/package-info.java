/**
 * Memory at any time, and the accesses to it, followed through forks, remappings and shared
 * objects.
 */
@NullMarked
package dev.copal.index.lookup.memory;

import org.jspecify.annotations.NullMarked;
