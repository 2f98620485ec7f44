/**
 * Runs threads from some time of a full trace along a way that the recording did not take: function
 * calls, and what-if.
 */
@NullMarked
package dev.copal.rerun.diverge;

import org.jspecify.annotations.NullMarked;
