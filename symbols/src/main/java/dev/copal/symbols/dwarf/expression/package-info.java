/** DWARF expressions, which say where a variable is, given a frame's registers and memory. */
@NullMarked
package dev.copal.symbols.dwarf.expression;

import org.jspecify.annotations.NullMarked;
