package dev.copal.diagnosis.findings;

import dev.copal.program.names.SourcePlace;

/** Something that happened at a tick, in a process, at a place in the program's own code. */
public record Moment(long time, int pid, SourcePlace place, Action action) {}
