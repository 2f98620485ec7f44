/**
 * The single-step oracle. It runs a guest on the real CPU, one instruction at a time, and holds the
 * guest's trace against it. Of copal it uses only the command line and the trace reader.
 */
@NullMarked
package dev.copal.system.oracle;

import org.jspecify.annotations.NullMarked;
