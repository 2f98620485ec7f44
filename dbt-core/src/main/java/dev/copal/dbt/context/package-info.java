/**
 * What every stage of a recording is given: the log that orders the trace, the reading of
 * registers, and the settings.
 */
@NullMarked
package dev.copal.dbt.context;

import org.jspecify.annotations.NullMarked;
