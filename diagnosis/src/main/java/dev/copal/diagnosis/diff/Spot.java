package dev.copal.diagnosis.diff;

import dev.copal.program.names.SourcePlace;

/** A moment of a run, and the code that ran then. */
public record Spot(long time, int pid, int tid, SourcePlace place, long elfAddress) {}
