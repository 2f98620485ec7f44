/** The commands that run a trace again. */
@NullMarked
package dev.copal.cli.rerun;

import org.jspecify.annotations.NullMarked;
