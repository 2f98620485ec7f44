/**
 * DWARF debug information: units, entries, line tables, and the functions that are inlined at an
 * address.
 */
@NullMarked
package dev.copal.symbols.dwarf;

import org.jspecify.annotations.NullMarked;
