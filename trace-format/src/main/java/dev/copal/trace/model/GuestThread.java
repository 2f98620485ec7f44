package dev.copal.trace.model;

/**
 * A thread, as it is between two execs.
 *
 * @param space numbers its address space. Threads and vfork children share one; fork and exec make
 *     a new one, and no number is used twice.
 */
public record GuestThread(int pid, int tid, int space) {}
