/** What threads are called. */
@NullMarked
package dev.copal.program.threads;

import org.jspecify.annotations.NullMarked;
