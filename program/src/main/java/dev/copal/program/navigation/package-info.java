/** Moving through a run as a debugger does, in either direction: by steps, or to a breakpoint. */
@NullMarked
package dev.copal.program.navigation;

import org.jspecify.annotations.NullMarked;
