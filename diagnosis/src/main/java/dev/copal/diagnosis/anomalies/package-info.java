/**
 * What a failing run does that passing runs never did. A {@link
 * dev.copal.diagnosis.anomalies.Profile} has the lines that ran and the values seen at each point
 * of the program, and {@link dev.copal.diagnosis.anomalies.Anomalies} ranks the departures from it.
 */
@NullMarked
package dev.copal.diagnosis.anomalies;

import org.jspecify.annotations.NullMarked;
