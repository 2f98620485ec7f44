/**
 * Plumbing that knows nothing of traces: caches and their budget, cancellation, progress and byte
 * strings.
 */
@NullMarked
package dev.copal.base;

import org.jspecify.annotations.NullMarked;
