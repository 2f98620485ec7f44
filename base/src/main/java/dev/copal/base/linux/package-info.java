/**
 * Linux's error numbers and signals, which both the recorder and the query side need. Nothing here
 * calls the kernel, so it works on any host.
 */
@NullMarked
package dev.copal.base.linux;

import org.jspecify.annotations.NullMarked;
