/** What an address points to at a time: a symbol, a local variable, a heap block or a stack. */
@NullMarked
package dev.copal.program.addresses;

import org.jspecify.annotations.NullMarked;
