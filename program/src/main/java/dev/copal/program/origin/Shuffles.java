package dev.copal.program.origin;

import static dev.copal.program.origin.VectorMoves.LANE;

import dev.copal.trace.model.Register;
import org.jspecify.annotations.Nullable;

/** The vector instructions that rearrange bytes: each rule is the manual's, for one byte. */
final class Shuffles {
  private final Execution run;

  /** The byte of the result, and the size of its elements. */
  private final int index;

  private final int element;

  /** The two source operands. */
  private final int a;

  private final int b;

  /** The size of the groups within which most shuffles work, and where the byte's starts. */
  private final int lane;

  private final int laneStart;

  private Shuffles(Execution run, int index, int element) {
    this.run = run;
    this.index = index;
    this.element = element;
    a = VectorMoves.first(run);
    b = a + 1;
    lane = Math.clamp(run.size(0), 1, LANE);
    laneStart = index / lane * lane;
  }

  /** Null if the byte is computed. */
  static @Nullable Source of(Execution run, int index, int element) {
    return new Shuffles(run, index, element).source();
  }

  private @Nullable Source source() {
    int inLane = index - laneStart;
    return switch (run.name) {
      case "MOVDDUP", "MOVSLDUP" -> run.copy(1, index & ~element);
      case "MOVSHDUP" -> run.copy(1, index | element);
      case "PSHUFB" -> {
        int choice = run.byteOf(b, index);
        yield (byte) choice < 0 ? Source.CONSTANT : run.copy(a, laneStart + choice % lane);
      }
      case "PSHUFD", "PSHUFW" -> inLane(1, field(inLane / element, 2));
      case "PSHUFLW" -> inLane < lane / 2 ? inLane(1, field(inLane / 2, 2)) : run.copy(1, index);
      case "PSHUFHW" ->
          inLane < lane / 2 ? run.copy(1, index) : inLane(1, 4 + field(inLane / 2 - 4, 2));
      case "SHUFPS" -> inLane(inLane < lane / 2 ? a : b, field(inLane / element, 2));
      case "SHUFPD" -> inLane(inLane < lane / 2 ? a : b, field(index / element, 1));
      case "PERMILPS" -> inLane(1, run.isImmediate(2) ? field(inLane / element, 2) : choice(2) & 3);
      case "PERMILPD" ->
          inLane(1, run.isImmediate(2) ? field(index / element, 1) : choice(2) >> 1 & 1);
      case "PERMB", "PERMW", "PERMD", "PERMPS", "PERMQ", "PERMPD" ->
          run.isImmediate(2)
              ? whole(1, index / element / 4 * 4 + field(index / element % 4, 2))
              : whole(2, choice(1));
      case "PERM2F128", "PERM2I128" -> {
        int choice = field(index / LANE, 4);
        yield choice >= 8
            ? Source.CONSTANT
            : run.copy((choice & 2) == 0 ? a : b, (choice & 1) * LANE + inLane);
      }
      case "SHUFF32X4", "SHUFF64X2", "SHUFI32X4", "SHUFI64X2" -> {
        int choice = field(index / LANE, run.size(0) / (2 * LANE));
        yield run.copy(index < run.size(0) / 2 ? a : b, choice * LANE + inLane);
      }
      case "PALIGNR" -> joined(laneStart, lane, inLane + run.immediate());
      case "ALIGND", "ALIGNQ" ->
          joined(0, run.size(0), index + run.immediate() * element % run.size(0));
      case "PSRLDQ" -> shifted(inLane + run.immediate());
      case "PSLLDQ" -> shifted(inLane - run.immediate());
      case "PINSRB", "PINSRW", "PINSRD", "PINSRQ" -> inserted(element);
      case "INSERTPS" -> insertedSingle();
      case "PEXTRB", "PEXTRW", "PEXTRD", "PEXTRQ", "EXTRACTPS" -> extracted(element);
      case "BLENDPS", "BLENDPD", "PBLENDW", "PBLENDD" ->
          blended(field(index / element % Byte.SIZE, 1) != 0);
      case "BLENDVPS", "BLENDVPD", "PBLENDVB" ->
          blended(
              run.isLegacy()
                  ? Bytes.in(run.before(), run.slot(Register.ZMM0).plus(index | (element - 1))) < 0
                  : VectorMoves.isNegative(run, 3, index, element));
      default -> ofFamily();
    };
  }

  private @Nullable Source ofFamily() {
    String name = run.name;
    if (run.is("P?UNPCK[LH].*")) {
      int position = (index - laneStart) / element;
      int skipped = name.contains("CKH") ? lane / element / 2 : 0;
      return inLane(position % 2 == 0 ? a : b, skipped + position / 2);
    } else if (run.is("P?BROADCAST[^M].*")) {
      return run.copy(1, index % (run.isMemory(1) ? run.size(1) : broadcastSize()));
    } else if (run.is("INSERT[FI].*")) {
      return inserted(run.size(b));
    } else if (run.is("EXTRACT[FI].*")) {
      return extracted(run.size(0));
    } else if (run.is("PERM[TI]2.*")) {
      boolean overwritesTable = name.startsWith("PERMT");
      int choice = choice(overwritesTable ? 1 : 0);
      boolean second = (choice & (run.size(0) / element)) != 0;
      return whole(second ? 2 : overwritesTable ? 0 : 1, choice);
    } else if (run.is("P?BLENDM.*")) {
      boolean enabled = (run.mask() >>> (index / element) & 1) != 0;
      return !enabled && run.instruction.getZeroingMasking() ? Source.CONSTANT : blended(enabled);
    } else if (run.is("PMOV[SZ]X..")) {
      int narrow = VectorMoves.sizeOf(name.charAt("PMOVZX".length()));
      if (index % element < narrow) {
        return run.copy(1, index / element * narrow + index % element);
      }
      return name.startsWith("PMOVZ") ? Source.ZERO_EXTENSION : Source.SIGN_EXTENSION;
    } else if (run.is("PMOV[WDQ][BWD]")) {
      int from = index / element * VectorMoves.sizeOf(name.charAt("PMOV".length()));
      return run.copy(1, from + index % element);
    }
    return null;
  }

  private int broadcastSize() {
    return run.name.endsWith("X2") ? 2 * element : element;
  }

  /** One of the immediate's fields of some bits, counted from the lowest. */
  private int field(int number, int bits) {
    return run.immediate() >> (number * bits) & ((1 << bits) - 1);
  }

  /** The low byte of the element of an operand that is in the same position as the result's. */
  private int choice(int operand) {
    return run.byteOf(operand, index / element * element);
  }

  private Source inLane(int operand, int position) {
    return run.copy(operand, laneStart + position * element + index % element);
  }

  private Source whole(int operand, int position) {
    return run.copy(operand, position * element % run.size(0) + index % element);
  }

  /** A byte of the two sources side by side, the second one lowest. */
  private Source joined(int start, int size, int position) {
    return position >= 2 * size
        ? Source.CONSTANT
        : run.copy(position < size ? b : a, start + position % size);
  }

  private Source shifted(int position) {
    return position >= 0 && position < LANE ? run.copy(a, laneStart + position) : Source.CONSTANT;
  }

  private Source inserted(int size) {
    return index / size == run.immediate() % (run.size(0) / size)
        ? run.copy(b, index % size)
        : VectorMoves.kept(run, index);
  }

  private Source insertedSingle() {
    int position = index / element;
    if (field(position, 1) != 0) {
      return Source.CONSTANT;
    }
    return position == field(2, 2)
        ? inLane(b, run.isMemory(b) ? 0 : field(3, 2))
        : VectorMoves.kept(run, index);
  }

  private Source extracted(int size) {
    return index < size
        ? run.copy(1, run.immediate() * size % run.size(1) + index)
        : Source.ZERO_EXTENSION;
  }

  private Source blended(boolean second) {
    return second ? run.copy(b, index) : VectorMoves.kept(run, index);
  }
}
