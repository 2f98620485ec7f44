package dev.copal.program.io;

import org.jspecify.annotations.Nullable;

/**
 * One descriptor of one process, from its opening to its closing.
 *
 * @param path as {@code /proc/PID/fd} gave it when the file was opened, if the trace has that
 * @param stream the recorded command's stream that a write to it reaches, if any
 * @param closeTime {@code Recording#NEVER} if the trace ends first
 * @param assumed whether it is a standard descriptor that the trace does not show to be open
 */
public record DescriptorLife(
    int pid,
    int number,
    @Nullable String path,
    @Nullable StandardStream stream,
    long openTime,
    long closeTime,
    boolean assumed) {}
