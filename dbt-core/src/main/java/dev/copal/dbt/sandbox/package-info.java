/**
 * Runs the code of a trace again, in empty processes that can make no system call. What the kernel
 * did is applied to them from outside.
 */
@NullMarked
package dev.copal.dbt.sandbox;

import org.jspecify.annotations.NullMarked;
