/** What tests of the commands share: compiling guests, running {@code ./copal}, and recordings. */
@NullMarked
package dev.copal.system.support;

import org.jspecify.annotations.NullMarked;
