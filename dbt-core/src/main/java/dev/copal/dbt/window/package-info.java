/** Lets the guest run natively before and after the recorded window, and hands its threads over. */
@NullMarked
package dev.copal.dbt.window;

import org.jspecify.annotations.NullMarked;
