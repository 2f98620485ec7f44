/**
 * The text of the program's source files. {@link dev.copal.program.sources.SourceKeeper} copies
 * them into a new trace, and {@link dev.copal.program.sources.Sources} gives them to every front
 * end.
 */
@NullMarked
package dev.copal.program.sources;

import org.jspecify.annotations.NullMarked;
