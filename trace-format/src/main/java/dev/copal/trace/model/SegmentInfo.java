package dev.copal.trace.model;

import java.util.List;

/**
 * What the journal says of a segment. It holds the ticks from {@code startTime} to before {@code
 * endTime}.
 */
public record SegmentInfo(
    int number,
    long startTime,
    long endTime,
    long instructions,
    int checksum,
    List<GuestThread> threads) {}
