package dev.copal.diagnosis.shadow;

/** Judges what the shadow finds. It can ask the {@link ShadowMachine} when and where that is. */
public interface ShadowListener {
  /** What to make of an access. */
  enum Verdict {
    FINE,
    /** The pointer is not what its tag says, which is to be forgotten. */
    UNSURE,
    /**
     * It has been reported. What it reads counts as defined, since anything that follows from it is
     * no new error.
     */
    ERROR
  }

  /** Where an undefined value matters. */
  enum Use {
    BRANCH,
    ADDRESS,
    JUMP
  }

  /**
   * An access to memory.
   *
   * @param pointer the slot that holds the pointer
   * @param indexed whether its address is the sum of two registers, or of a register and a
   *     variable's address
   * @param direct whether the instruction itself names the variable
   */
  record Reach(
      long address,
      long size,
      boolean write,
      long tag,
      int pointer,
      boolean indexed,
      boolean direct) {}

  /** Hears at least of each access that is outside its object, or that touches a forbidden byte. */
  Verdict access(Reach reach);

  void usesUndefined(Use use, Birth birth);

  /** A {@link ShadowMemory#WATCHED} return address has been used. */
  void returned(long slot);
}
