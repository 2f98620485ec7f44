/** Starts the guest as its caller would have, and stands in for it towards the shell. */
@NullMarked
package dev.copal.dbt.launch;

import org.jspecify.annotations.NullMarked;
