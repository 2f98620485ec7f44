/**
 * Puts what the analyses found into words, for every front end. It decides nothing, and nothing
 * reads its words back.
 */
@NullMarked
package dev.copal.diagnosis.narrator;

import org.jspecify.annotations.NullMarked;
