package dev.copal.diagnosis.shadow;

import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.RecipeStep;

/** The shadow's state that compiled code uses, as indexes into {@link Machine#slots}. */
final class ShadowSlots {
  /** The position of the step at which compiled code stopped, or {@link #NOT_STOPPED}. */
  static final int STOPPED_AT = Machine.TOOL_SLOTS;

  static final int NOT_STOPPED = -1;

  /** The registers that have undefined bits: see {@link ShadowRegisters#bitOf}. */
  static final int UNDEFINED = STOPPED_AT + 1;

  /**
   * The address of the running space's {@link HeapBlocks}, and the mask that makes an index of a
   * tag.
   */
  static final int BLOCKS = STOPPED_AT + 2;

  static final int BLOCK_MASK = STOPPED_AT + 3;

  /** The address of the table of {@link VariableTable}. */
  static final int VARIABLES = STOPPED_AT + 4;

  /** The upper bits of the latest frame's id. */
  static final int FRAME_SERIAL = STOPPED_AT + 5;

  /** A word of {@link ShadowMemory#FREED} states. */
  static final int FORBIDDEN_BITS = STOPPED_AT + 6;

  /** The tag of the results of the opaque instruction in progress. */
  static final int MIXED_TAG = STOPPED_AT + 7;

  /** Two words of {@link ShadowMemory#FRESH} states. */
  static final int FRESH_STATES = STOPPED_AT + 8;

  /** The address of each of the {@link ShadowRoutines}. */
  static final int ROUTINES = STOPPED_AT + 10;

  /** The tag of each of the machine's slots. */
  static final int TAGS = STOPPED_AT + 16;

  /**
   * A direct-mapped cache of chunks: the number of each, and what to add to an address to get its
   * state's.
   */
  static final int CACHED_CHUNKS = TAGS + RecipeStep.SLOT_LIMIT;

  static final int CACHE_SIZE = 1 << 16;
  static final int CACHED_DISTANCES = CACHED_CHUNKS + CACHE_SIZE;
  static final int COUNT = CACHED_DISTANCES + CACHE_SIZE - Machine.TOOL_SLOTS;

  private ShadowSlots() {}
}
