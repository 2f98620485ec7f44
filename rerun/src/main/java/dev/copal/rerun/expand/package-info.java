/** Makes a full trace of a light recording, or of a part of one. */
@NullMarked
package dev.copal.rerun.expand;

import org.jspecify.annotations.NullMarked;
