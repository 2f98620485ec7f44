/**
 * Typed values in a frame: variables, and the members, elements and targets that lead on from them.
 */
@NullMarked
package dev.copal.symbols.values;

import org.jspecify.annotations.NullMarked;
