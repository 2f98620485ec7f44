/**
 * What went in and out through file descriptors, and the lines of standard output and standard
 * error.
 */
@NullMarked
package dev.copal.program.io;

import org.jspecify.annotations.NullMarked;
