/** Types, variables and signatures from DWARF, and values printed as gdb prints them. */
@NullMarked
package dev.copal.symbols.types;

import org.jspecify.annotations.NullMarked;
