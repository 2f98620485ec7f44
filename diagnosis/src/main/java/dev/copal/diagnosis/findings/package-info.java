/**
 * The records in which an analysis says what it found. They hold no sentences: {@code Narrator}
 * words them, and the compiler sees to it that it has words for every kind.
 */
@NullMarked
package dev.copal.diagnosis.findings;

import org.jspecify.annotations.NullMarked;
