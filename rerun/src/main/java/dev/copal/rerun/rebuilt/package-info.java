/**
 * Replays a trace into a rebuilt program. Its addresses have moved, so it runs as a real process,
 * whose calls are matched with the recorded ones and answered as those were. Start at {@link
 * dev.copal.rerun.rebuilt.Replayer}.
 */
@NullMarked
package dev.copal.rerun.rebuilt;

import org.jspecify.annotations.NullMarked;
