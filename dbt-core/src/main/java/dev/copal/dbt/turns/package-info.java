/** Chooses which thread runs next and for how long, fairly or by chaos scheduling. */
@NullMarked
package dev.copal.dbt.turns;

import org.jspecify.annotations.NullMarked;
