package dev.copal.trace.model;

/** A change, with when and where it happened. */
public record Timed(long time, GuestThread thread, long pc, Change change) {}
