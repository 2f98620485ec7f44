/** The values of variables: in a frame, as results, and through time. */
@NullMarked
package dev.copal.program.values;

import org.jspecify.annotations.NullMarked;
