/**
 * Why a process died. {@link dev.copal.diagnosis.why.Crashes} finds the failure, and the class for
 * its kind gathers the evidence. A cause is only named when the trace shows it.
 */
@NullMarked
package dev.copal.diagnosis.why;

import org.jspecify.annotations.NullMarked;
