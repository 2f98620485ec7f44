package dev.copal.diagnosis.shadow;

import dev.copal.trace.model.Register;
import dev.copal.trace.replay.RecipeStep;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The shadow of the running thread's registers, and of a recipe's temporaries. */
public final class ShadowRegisters {
  /** The shadow of a thread that is not running. */
  public static final class Saved {
    private final long[] tags;
    private final long[] undefined;
    private final @Nullable Birth[] births;
    private final long mask;

    private Saved(ShadowRegisters from) {
      tags = Arrays.copyOfRange(from.slots, ShadowSlots.TAGS, ShadowSlots.TAGS + Register.SLOTS);
      undefined = Arrays.copyOf(from.undefined, Register.SLOTS);
      births = Arrays.copyOf(from.births, Register.SLOTS);
      mask = from.slots[ShadowSlots.UNDEFINED];
    }

    public long tag(int slot) {
      return tags[slot];
    }
  }

  private static final int FIRST_MASK_BIT = Register.RFLAGS + 1;
  private static final int FIRST_VECTOR_BIT = FIRST_MASK_BIT + 8;

  /** A bit is set where that of the slot is undefined. */
  final long[] undefined = new long[RecipeStep.SLOT_LIMIT];

  /** That of each slot's first undefined byte. */
  final @Nullable Birth[] births = new Birth[RecipeStep.SLOT_LIMIT];

  private final long[] slots;

  ShadowRegisters(long[] slots) {
    this.slots = slots;
  }

  /**
   * The bit that stands for a slot's register in a set. It is 0 for those that always count as
   * defined.
   */
  static long bitOf(int slot) {
    if (slot <= Register.RFLAGS) {
      return slot == Register.RSP ? 0 : 1L << slot;
    } else if (slot >= Register.K0 && slot < Register.ST0) {
      return 1L << (FIRST_MASK_BIT + slot - Register.K0);
    }
    return slot >= Register.ZMM0 && slot < Register.SLOTS
        ? 1L << (FIRST_VECTOR_BIT + (slot - Register.ZMM0) / Register.ZMM_SLOTS)
        : 0;
  }

  /** Whether a slot's tag can be other than 0. */
  static boolean hasTag(int slot) {
    return slot < Register.RFLAGS
        ? slot != Register.RSP
        : slot >= Register.ZMM0 && slot != RecipeStep.ZERO;
  }

  public long tag(int slot) {
    return slots[ShadowSlots.TAGS + slot];
  }

  public void setTag(int slot, long tag) {
    slots[ShadowSlots.TAGS + slot] = hasTag(slot) ? tag : 0;
  }

  /** Null if some bits of a slot are all defined. */
  public @Nullable Birth birthOf(int slot, long bits) {
    return (undefined[slot] & bits) == 0 ? null : births[slot];
  }

  public boolean allDefined() {
    return slots[ShadowSlots.UNDEFINED] == 0;
  }

  public void define(int slot) {
    setUndefined(slot, 0, null);
  }

  void setUndefined(int slot, long bits, @Nullable Birth birth) {
    long bit = bitOf(slot);
    if (bits == undefined[slot] && bits == 0) {
      return;
    }
    undefined[slot] = bit == 0 && slot < RecipeStep.FIRST_TEMPORARY ? 0 : bits;
    births[slot] = birth;
    if (bit != 0) {
      long any = 0;
      Register whole = Register.at(slot);
      for (int lane = 0; lane < whole.slots(); lane++) {
        any |= undefined[whole.slot() + lane];
      }
      slots[ShadowSlots.UNDEFINED] = (slots[ShadowSlots.UNDEFINED] & ~bit) | (any == 0 ? 0 : bit);
    }
  }

  /** Makes a register's slot defined, and no pointer. */
  public void clear(int slot) {
    define(slot);
    setTag(slot, 0);
  }

  public void clearAll() {
    Arrays.fill(slots, ShadowSlots.TAGS, ShadowSlots.TAGS + Register.SLOTS, 0);
    Arrays.fill(undefined, 0);
    slots[ShadowSlots.UNDEFINED] = 0;
  }

  /** After a call that ran unchecked: its results are defined. */
  public void clearResults() {
    clear(Register.RAX);
    clear(Register.RDX);
    define(Register.RFLAGS);
  }

  public Saved save() {
    return new Saved(this);
  }

  public void restore(Saved saved) {
    System.arraycopy(saved.tags, 0, slots, ShadowSlots.TAGS, Register.SLOTS);
    System.arraycopy(saved.undefined, 0, undefined, 0, Register.SLOTS);
    System.arraycopy(saved.births, 0, births, 0, Register.SLOTS);
    slots[ShadowSlots.UNDEFINED] = saved.mask;
  }
}
