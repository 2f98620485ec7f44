/**
 * Follows what the guest maps, and gives the trace the contents of files and of whole address
 * spaces.
 */
@NullMarked
package dev.copal.dbt.memory;

import org.jspecify.annotations.NullMarked;
