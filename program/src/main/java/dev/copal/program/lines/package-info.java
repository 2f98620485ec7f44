/** When each line of the source ran, and which source files there are. */
@NullMarked
package dev.copal.program.lines;

import org.jspecify.annotations.NullMarked;
