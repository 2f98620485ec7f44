/** The one way to go through a whole trace: see {@link dev.copal.index.scan.Scan}. */
@NullMarked
package dev.copal.index.scan;

import org.jspecify.annotations.NullMarked;
