/**
 * Runs a trace again. It joins what a trace knows of its run to the parts of the recorder that can
 * run code.
 */
@NullMarked
package dev.copal.rerun;

import org.jspecify.annotations.NullMarked;
