/** Values as text, as gdb prints them, and the parts that they have. */
@NullMarked
package dev.copal.symbols.print;

import org.jspecify.annotations.NullMarked;
