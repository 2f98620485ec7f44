/**
 * The contents of the usual containers of C++, Rust and Go. {@link
 * dev.copal.symbols.containers.Containers} lists them; to add one, write a class like {@code
 * StdVector} and name it there.
 */
@NullMarked
package dev.copal.symbols.containers;

import org.jspecify.annotations.NullMarked;
