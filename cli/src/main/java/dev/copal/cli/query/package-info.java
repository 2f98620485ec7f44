/** The commands that read a trace through its views: {@code sql} and {@code export}. */
@NullMarked
package dev.copal.cli.query;

import org.jspecify.annotations.NullMarked;
