/** Runs translated code: the main loop, the turn of one thread, and what a fault leaves behind. */
@NullMarked
package dev.copal.dbt.run;

import org.jspecify.annotations.NullMarked;
