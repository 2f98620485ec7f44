/**
 * What a debugger needs to call functions at some time of a trace. Whoever can run code implements
 * it.
 */
@NullMarked
package dev.copal.program.divert;

import org.jspecify.annotations.NullMarked;
