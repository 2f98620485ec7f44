package dev.copal.program.calls;

import java.util.List;
import java.util.Map;

/**
 * A tracker's state between two segments. Nothing in it may be changed.
 *
 * @param parked by address space
 */
record StackSnapshot(List<ThreadStack> strands, Map<Integer, List<CallFrame>> parked) {}
