package dev.copal.writer.encoder;

import dev.copal.trace.model.Block;

/**
 * A block's encoder.
 *
 * @param code where its machine code starts
 * @param state the first word of its state, in every encoder's {@link BlockStates}
 * @param sites how many logged values it has
 * @param accesses how many times a run accesses memory
 */
record CompiledBlock(Block block, long code, int state, int sites, int accesses) {}
