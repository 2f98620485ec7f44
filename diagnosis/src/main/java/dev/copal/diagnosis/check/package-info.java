/**
 * Finds the errors in a run. {@link dev.copal.diagnosis.check.Checker} replays it with its shadow
 * and collects sightings, which are then told as findings.
 */
@NullMarked
package dev.copal.diagnosis.check;

import org.jspecify.annotations.NullMarked;
