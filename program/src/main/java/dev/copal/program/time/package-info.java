/** Real time: when a tick was, and how long a system call took. */
@NullMarked
package dev.copal.program.time;

import org.jspecify.annotations.NullMarked;
