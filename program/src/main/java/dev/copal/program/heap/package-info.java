/** Heap blocks, from the calls to the C allocator's functions. */
@NullMarked
package dev.copal.program.heap;

import org.jspecify.annotations.NullMarked;
