package dev.copal.x86.flow;

import static dev.copal.x86.flow.ByteSource.Produced.CONSTANT;
import static dev.copal.x86.flow.ByteSource.Produced.ZERO_EXTENSION;

import dev.copal.x86.flow.ByteSource.SignExtension;
import dev.copal.x86.flow.ByteSource.Untouched;
import dev.copal.x86.ir.Reg;
import org.jspecify.annotations.Nullable;

/**
 * Byte rules for the vector instructions that move or rearrange elements. Each is the manual's
 * definition, read backwards for one byte of the result.
 *
 * <p>A lane here is the manual's: 16 bytes, within which most shuffles work, or a whole MMX
 * register.
 */
final class ShuffleRules {
  private static final int LANE = 16;
  private static final int HALF_LANE = 8;

  private final Execution execution;
  private final VectorMnemonic mnemonic;

  /** Which byte of the result is asked about. */
  private final int index;

  private final int elementSize;

  // The two source operands. In a legacy encoding, the first is also the destination.
  private final int first;
  private final int second;

  private final int laneSize;

  /** The first byte of the lane that {@code index} is in. */
  private final int laneStart;

  ShuffleRules(Execution execution, VectorMnemonic mnemonic, int index) {
    this.execution = execution;
    this.mnemonic = mnemonic;
    this.index = index;
    elementSize = mnemonic.elementSize();
    first = execution.isLegacy() ? 0 : 1;
    second = first + 1;
    laneSize = Math.clamp(execution.size(0), 1, LANE);
    laneStart = index / laneSize * laneSize;
  }

  /** Null if the byte is computed. */
  @Nullable ByteSource source() {
    int inLane = index - laneStart;
    boolean lowHalf = inLane < laneSize / 2;
    return switch (mnemonic.operation()) {
      case MOVE -> copy(1, index);
      case MOVE_ELEMENT -> index < elementSize ? copy(1, index) : ZERO_EXTENSION;
      case MOVE_SCALAR -> copy(execution.operandCount() - 1, index);
      case MOVE_LOW -> {
        if (execution.isMemory(0)) {
          yield copy(1, index);
        }
        yield lowHalf ? copy(second, index) : kept();
      }
      case MOVE_HIGH -> {
        if (execution.isMemory(0)) {
          yield copy(1, HALF_LANE + index);
        }
        yield lowHalf ? kept() : copy(second, index - HALF_LANE);
      }
      case MOVE_HIGH_TO_LOW -> lowHalf ? copy(second, HALF_LANE + index) : kept();
      case MOVE_BY_SIGNS -> execution.isNegative(1, index, elementSize) ? copy(2, index) : CONSTANT;
      case CONSTANT_IF_SAME -> execution.sameRegister(first, second) ? CONSTANT : null;
      case COMPRESS -> compressed();
      case EXPAND -> element(1, Long.bitCount(execution.mask() & ~(-1L << (index / elementSize))));
      case DUPLICATE_EVEN -> copy(1, index & ~elementSize);
      case DUPLICATE_ODD -> copy(1, index | elementSize);
      case SHUFFLE_BYTES -> {
        int choice = execution.byteOf(second, index);
        yield (byte) choice < 0 ? CONSTANT : copy(first, laneStart + choice % laneSize);
      }
      case SHUFFLE_FOUR -> inLane(1, field(inLane / elementSize, 2));
      case SHUFFLE_LOW_WORDS -> lowHalf ? inLane(1, field(inLane / 2, 2)) : copy(1, index);
      case SHUFFLE_HIGH_WORDS -> lowHalf ? copy(1, index) : inLane(1, 4 + field(inLane / 2 - 4, 2));
      case SHUFFLE_SINGLES -> inLane(lowHalf ? first : second, field(inLane / elementSize, 2));
      case SHUFFLE_DOUBLES -> inLane(lowHalf ? first : second, field(index / elementSize, 1));
      case SHUFFLE_LANES -> {
        int choice = field(index / LANE, execution.size(0) / (2 * LANE));
        yield copy(index < execution.size(0) / 2 ? first : second, choice * LANE + inLane);
      }
      case PERMUTE_SINGLES_IN_LANE ->
          inLane(1, execution.isImmediate(2) ? field(inLane / elementSize, 2) : selector(2) & 3);
      case PERMUTE_DOUBLES_IN_LANE ->
          inLane(
              1, execution.isImmediate(2) ? field(index / elementSize, 1) : selector(2) >> 1 & 1);
      case PERMUTE ->
          execution.isImmediate(2)
              ? element(1, index / elementSize / 4 * 4 + field(index / elementSize % 4, 2))
              : element(2, selector(1));
      case PERMUTE_LANES -> {
        int choice = field(index / LANE, 4);
        yield choice >= 8
            ? CONSTANT
            : copy((choice & 2) == 0 ? first : second, (choice & 1) * LANE + inLane);
      }
      case PERMUTE_OVER_INDEXES -> fromTwoTables(0, 1);
      case PERMUTE_OVER_TABLE -> fromTwoTables(1, 0);
      case ALIGN_IN_LANE -> concatenated(laneStart, laneSize, inLane + execution.immediate());
      case ALIGN ->
          concatenated(
              0,
              execution.size(0),
              index + execution.immediate() * elementSize % execution.size(0));
      case SHIFT_BYTES_RIGHT -> shifted(inLane + execution.immediate());
      case SHIFT_BYTES_LEFT -> shifted(inLane - execution.immediate());
      case INSERT_ELEMENT -> inserted(elementSize);
      case INSERT_SINGLE -> insertedSingle();
      case INSERT_VECTOR -> inserted(execution.size(second));
      case EXTRACT_ELEMENT -> extracted(elementSize);
      case EXTRACT_VECTOR -> extracted(execution.size(0));
      case BLEND_BY_IMMEDIATE -> blended(field(index / elementSize % Byte.SIZE, 1) != 0);
      // The legacy forms take the signs from xmm0.
      case BLEND_BY_SIGNS ->
          blended(
              execution.isLegacy()
                  ? execution.before.byteAt(new Location(Reg.vector(0), index | (elementSize - 1)))
                      < 0
                  : execution.isNegative(3, index, elementSize));
      case BLEND_BY_MASK -> {
        boolean enabled = (execution.mask() >>> (index / elementSize) & 1) != 0;
        yield !enabled && execution.instruction.getZeroingMasking() ? CONSTANT : blended(enabled);
      }
      case UNPACK_LOW -> interleaved(0);
      case UNPACK_HIGH -> interleaved(laneSize / elementSize / 2);
      case BROADCAST -> copy(1, index % (execution.isMemory(1) ? execution.size(1) : elementSize));
      case BROADCAST_PAIR -> copy(1, index % (2 * elementSize));
      case ZERO_EXTEND, SIGN_EXTEND -> extended();
      case TRUNCATE ->
          copy(1, index / elementSize * mnemonic.sourceElementSize() + index % elementSize);
      case ZERO_ALL, SATURATE, OTHER -> null;
    };
  }

  private ByteSource copy(int operand, int position) {
    return execution.copy(operand, position);
  }

  /** The byte of the first source in the same position. In the destination, that is untouched. */
  private ByteSource kept() {
    return execution.isLegacy() || execution.sameRegister(0, 1)
        ? new Untouched(execution.location(0, index))
        : copy(1, index);
  }

  /** One of the immediate's fields, each of some bits, counted from the lowest. */
  private int field(int number, int bits) {
    return execution.immediate() >> (number * bits) & ((1 << bits) - 1);
  }

  /** The low byte of an operand's element in the same position as the result's. */
  private int selector(int operand) {
    return execution.byteOf(operand, index / elementSize * elementSize);
  }

  /** The matching byte of an operand's element, numbered within the result's lane. */
  private ByteSource inLane(int operand, int number) {
    return copy(operand, laneStart + number * elementSize + index % elementSize);
  }

  /** The matching byte of an operand's element, numbered across all lanes and wrapping around. */
  private ByteSource element(int operand, int number) {
    return copy(operand, number * elementSize % execution.size(0) + index % elementSize);
  }

  /** The bit above those that number an element chooses the table. The second is operand 2. */
  private ByteSource fromTwoTables(int indexes, int firstTable) {
    int choice = selector(indexes);
    return element((choice & (execution.size(0) / elementSize)) != 0 ? 2 : firstTable, choice);
  }

  /** A byte of the two sources side by side, with the second one lowest and zeros above both. */
  private ByteSource concatenated(int start, int size, int position) {
    return position >= 2 * size
        ? CONSTANT
        : copy(position < size ? second : first, start + position % size);
  }

  private ByteSource shifted(int position) {
    return position >= 0 && position < LANE ? copy(first, laneStart + position) : CONSTANT;
  }

  private ByteSource inserted(int size) {
    return index / size == execution.immediate() % (execution.size(0) / size)
        ? copy(second, index % size)
        : kept();
  }

  /**
   * The immediate has a bit to zero each element, then the position to write, then that to read.
   */
  private ByteSource insertedSingle() {
    int position = index / elementSize;
    if (field(position, 1) != 0) {
      return CONSTANT;
    }
    return position == field(2, 2)
        ? inLane(second, execution.isMemory(second) ? 0 : field(3, 2))
        : kept();
  }

  private ByteSource extracted(int size) {
    return index < size
        ? copy(1, execution.immediate() * size % execution.size(1) + index)
        : ZERO_EXTENSION;
  }

  private ByteSource blended(boolean takesSecond) {
    return takesSecond ? copy(second, index) : kept();
  }

  /** The sources take turns, starting at an element of each lane. */
  private ByteSource interleaved(int start) {
    int position = (index - laneStart) / elementSize;
    return inLane(position % 2 == 0 ? first : second, start + position / 2);
  }

  private ByteSource extended() {
    int narrow = mnemonic.sourceElementSize();
    int start = index / elementSize * narrow;
    if (index % elementSize < narrow) {
      return copy(1, start + index % elementSize);
    }
    return mnemonic.operation() == VectorOperation.ZERO_EXTEND
        ? ZERO_EXTENSION
        : new SignExtension(execution.location(1, start + narrow - 1));
  }

  /** Element n of the result is the nth enabled element of the source. */
  private ByteSource compressed() {
    long mask = execution.mask();
    for (int i = 0; i < index / elementSize; i++) {
      mask &= mask - 1;
    }
    int from = Long.numberOfTrailingZeros(mask) * elementSize;
    return from < execution.size(1)
        ? copy(1, from + index % elementSize)
        : VectorRules.disabled(execution, execution.location(0, index));
  }
}
