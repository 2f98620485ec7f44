/**
 * Races, by happens-before, and deadlocks, both those that happened and those that the order of
 * locks allows.
 */
@NullMarked
package dev.copal.diagnosis.threads;

import org.jspecify.annotations.NullMarked;
