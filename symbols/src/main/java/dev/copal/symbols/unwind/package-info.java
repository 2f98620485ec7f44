/** The unwind tables, which give a caller's registers from its callee's. */
@NullMarked
package dev.copal.symbols.unwind;

import org.jspecify.annotations.NullMarked;
