package dev.copal.trace.replay.jit;

/**
 * A memory operand of emitted code. Registers go by their numbers in machine code.
 *
 * @param segment the prefix byte of fs or gs, or 0
 * @param narrow whether the address is cut to 32 bits
 */
public record Operand(
    int base, int index, int shift, long displacement, int segment, boolean narrow) {
  public static final int NONE = -1;

  /** As a base: the displacement is an absolute address, to be reached from the code's own. */
  public static final int RIP = -2;

  public static Operand slot(long address) {
    return at(RIP, address);
  }

  public static Operand at(int base, long displacement) {
    return indexed(base, NONE, 0, displacement);
  }

  public static Operand indexed(int base, int index, int shift, long displacement) {
    return new Operand(base, index, shift, displacement, 0, false);
  }

  public Operand plus(int distance) {
    return new Operand(base, index, shift, displacement + distance, segment, narrow);
  }

  public Operand in(int otherSegment) {
    return new Operand(base, index, shift, displacement, otherSegment, narrow);
  }
}
