/**
 * The commands about a trace itself: {@code info}, {@code index}, {@code verify} and {@code lift}.
 */
@NullMarked
package dev.copal.cli.inspect;

import org.jspecify.annotations.NullMarked;
