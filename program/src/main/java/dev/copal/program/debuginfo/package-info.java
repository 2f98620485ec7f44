/**
 * Finds the debug files that a trace lacks, on this machine or on a debuginfod server, and adds
 * them.
 */
@NullMarked
package dev.copal.program.debuginfo;

import org.jspecify.annotations.NullMarked;
