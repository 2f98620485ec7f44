package dev.copal.system.oracle;

import static dev.copal.system.oracle.Image.SCRATCH;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Emits code that makes an instruction's memory operands land where they are wanted. */
final class Aim {
  private static final int MARGIN = 512;
  private static final int XSAVE_ROOM = 3072;

  private final Image image;
  private final Dice dice;
  private final Loader loader;

  /** The bases of fs and gs, or 0 once an instruction may have changed them. */
  private final long[] segmentBases = new long[2];

  Aim(Image image, Dice dice, Loader loader) {
    this.image = image;
    this.dice = dice;
    this.loader = loader;
  }

  /** Somewhere well inside the scratch area. */
  long inside(int alignment) {
    int offset = MARGIN + dice.below((int) SCRATCH.size() - MARGIN - XSAVE_ROOM);
    // Often the same few bytes, so that accesses overlap.
    return (SCRATCH.start() + (dice.percent(40) ? 4064 + dice.below(64) : offset)) & -alignment;
  }

  /** Mostly inside the scratch area, but at times across its edges or in read-only memory. */
  long anywhere(int alignment) {
    return switch (dice.below(40)) {
      case 0 -> (SCRATCH.end() - dice.below(48)) & -alignment;
      case 1 -> (SCRATCH.start() + dice.around(24)) & -alignment;
      case 2 -> Image.CONSTANTS + (dice.below(256) & -alignment);
      default -> inside(alignment);
    };
  }

  /** A good alignment for an operand. A locked access across cache lines would stall the host. */
  int alignmentFor(Instruction instruction) {
    int size = MemorySize.getSize(instruction.getMemorySize());
    boolean locked = instruction.getLockPrefix() || instruction.getMnemonic() == Mnemonic.XCHG;
    if (locked || dice.percent(size > 8 || size == 0 ? 88 : 50)) {
      return size == 0 ? 64 : Math.min(64, Integer.highestOneBit(size));
    }
    return 1;
  }

  void forgetSegments() {
    segmentBases[0] = 0;
    segmentBases[1] = 0;
  }

  /** The base of the instruction's segment, which is set first if need be. Clobbers rax. */
  long segmentBase(Instruction instruction) {
    int segment = instruction.getSegmentPrefix();
    if (segment != Register.FS && segment != Register.GS) {
      return 0;
    }
    int which = segment - Register.FS;
    if (segmentBases[which] == 0) {
      segmentBases[which] = 1L + dice.below(1 << 20);
      loader.set(Register.RAX, segmentBases[which]);
      int code = segment == Register.FS ? Code.WRFSBASE_R64 : Code.WRGSBASE_R64;
      image.add(Instruction.create(code, Loader.named(Register.RAX)));
    }
    return segmentBases[which];
  }

  /** Sets a register that holds an address, with rubbish above it if only 32 bits count. */
  void point(int register, long address) {
    boolean half = Register.isGPR32(register);
    loader.set(register, half ? (dice.integer() << 32) | (address & 0xffff_ffffL) : address);
  }

  /**
   * Makes the explicit operand's offset in its segment the given one. That may be missed by a few
   * bytes if base and index are one register.
   */
  void operand(Instruction instruction, long offset) {
    int base = instruction.getMemoryBase();
    int index = instruction.getMemoryIndex();
    int scale = instruction.getMemoryIndexScale();
    long rest = offset;
    if (instruction.isVsib()) {
      loader.setVector(index, smallIndices(instruction.isVsib64()));
    } else if (index == Register.AL) {
      rest -= 128;
    } else if (index != Register.NONE && index != base) {
      long value = base != Register.NONE && dice.percent(40) ? dice.integer() : dice.around(100);
      point(index, value);
      rest -= value * scale;
    }
    if (base == Register.NONE || Register.isIP(base)) {
      instruction.setMemoryDisplacement64(rest);
    } else {
      rest -= (int) instruction.getMemoryDisplacement64();
      point(base, index == base ? rest / (1 + scale) : rest);
    }
  }

  private byte[] smallIndices(boolean wide) {
    ByteBuffer indices = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);
    while (indices.hasRemaining()) {
      long index = dice.percent(4) ? dice.integer() : dice.around(40);
      if (wide) {
        indices.putLong(index);
      } else {
        indices.putInt((int) index);
      }
    }
    return indices.array();
  }
}
