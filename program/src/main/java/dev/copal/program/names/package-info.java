/**
 * What an address is: its module, function and line, or the variable, heap block or stack that
 * holds it. Also which code is the program's own.
 */
@NullMarked
package dev.copal.program.names;

import org.jspecify.annotations.NullMarked;
