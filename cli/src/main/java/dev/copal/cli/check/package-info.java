/** {@code copal check}, and the forms of its report. */
@NullMarked
package dev.copal.cli.check;

import org.jspecify.annotations.NullMarked;
