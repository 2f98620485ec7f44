/**
 * The module, function and line of some code, the addresses of names, and which code is the
 * program's own.
 */
@NullMarked
package dev.copal.program.names;

import org.jspecify.annotations.NullMarked;
