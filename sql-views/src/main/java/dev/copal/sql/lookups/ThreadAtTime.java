package dev.copal.sql.lookups;

/** The time and the thread that a look-up is about. */
public record ThreadAtTime(long time, int pid, int tid, int space) {}
