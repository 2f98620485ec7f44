/** The commands that report on a failure: {@code why}, {@code diff} and {@code anomalies}. */
@NullMarked
package dev.copal.cli.explain;

import org.jspecify.annotations.NullMarked;
