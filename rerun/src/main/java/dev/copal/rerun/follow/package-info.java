/** Takes a sandbox through a recorded run, exactly as it went, and logs that as a trace. */
@NullMarked
package dev.copal.rerun.follow;

import org.jspecify.annotations.NullMarked;
