package dev.copal.diagnosis.shadow;

import org.jspecify.annotations.Nullable;

/** What the shadow has to know of a step, beyond the step itself. */
sealed interface Note {
  /** Its constant is the address of a global variable. */
  record OfGlobal(long tag) implements Note {}

  /**
   * It makes an address in the frame, whose return address is so far above the step's first
   * operand.
   */
  record OfLocal(long key, long returnSlotAt) implements Note {}

  /**
   * It takes some bytes off the stack pointer.
   *
   * @param pushed how many the block has pushed before
   */
  record GrowsStack(int bytes, int pushed) implements Note {}

  /** It observes a copy of a slot. */
  record Copies(int slot) implements Note {}

  /**
   * It observes a result of an opaque instruction. The instruction's first such step mixes the tags
   * of the inputs.
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  record Mixes(int @Nullable [] inputs) implements Note {}

  /** The notes that have no particulars. */
  enum Plain implements Note {
    /** It moves the stack pointer down, by an amount that is known only as it runs. */
    ALLOCATES_ON_STACK,
    /** It stores a return address. */
    CALLS,
    /** It loads one. */
    RETURNS
  }
}
