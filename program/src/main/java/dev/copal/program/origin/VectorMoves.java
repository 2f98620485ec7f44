package dev.copal.program.origin;

import dev.copal.trace.model.Register;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The vector and mask instructions: what masks and widths do to any, and the plain moves. */
final class VectorMoves {
  static final int LANE = 16;

  private static final String WHOLE = "MOV([AU]P[SD]|DQ[AU]\\d*|NT(DQA?|P[SD]|Q))|LDDQU";
  private static final String SCALAR = "(?!P|BROADCAST)\\w+S[SD]|CVTT?S[SD]2U?SI";
  private static final String CONSTANT_IF_SAME =
      "PXOR[DQ]?|XORP[SD]|PSUB[BWDQ]|PCMPEQ[BWDQ]|KXN?OR[BWDQ]";
  private static final Pattern GROUPS = Pattern.compile(".*(32|64)X\\d");
  private static final Map<String, Integer> ELEMENT_SIZES = new ConcurrentHashMap<>();

  private VectorMoves() {}

  /** Null if the byte is computed, or the instruction is not one of these. */
  static @Nullable Source of(Execution run, Cell cell) {
    if (run.name.equals("ZEROUPPER")) {
      return cell.byteInRegister() < LANE ? new Source.Untouched(cell) : Source.CONSTANT;
    } else if (run.name.equals("ZEROALL")) {
      return Source.CONSTANT;
    } else if (run.instruction.isVsib()) {
      return Gathers.of(run, cell);
    }
    int index = run.count() == 0 ? -1 : run.indexIn(0, cell);
    if (index < 0) {
      return isAbove(run, cell) ? Source.ZERO_EXTENSION : null;
    }
    boolean vector = cell.inMemory() || cell.slot() >= Register.ZMM0;
    int element = elementSize(run.name);
    if (isScalar(run) && vector && index >= element) {
      return aboveScalar(run, cell, index);
    }
    if (run.is("PMOV(U?S)?[WDQ][BWD]")) {
      int wide = sizeOf(run.name.charAt(run.name.length() - 2));
      if (index / element >= run.size(1) / wide) {
        return Source.ZERO_EXTENSION;
      }
    }
    boolean masks = run.instruction.hasOpMask() && vector && !run.is(".*(BLENDM|COMPRESS).*");
    if (masks && (element == 0 || run.name.startsWith("CVT"))) {
      return new Source.End(OriginStep.Kind.COMPUTED, "or kept, if its mask bit is clear");
    } else if (masks && (run.mask() >>> (index / element) & 1) == 0) {
      return maskedOff(run, cell);
    }
    Source source = moved(run, cell, index);
    return source != null ? source : Shuffles.of(run, index, element);
  }

  static boolean isScalar(Execution run) {
    return run.is(SCALAR);
  }

  static Source maskedOff(Execution run, Cell cell) {
    return run.instruction.getZeroingMasking() ? Source.CONSTANT : new Source.Untouched(cell);
  }

  /** The size of the elements of the result that a mnemonic names, or 0. */
  static int elementSize(String name) {
    return ELEMENT_SIZES.computeIfAbsent(name, VectorMoves::parseElementSize);
  }

  private static int parseElementSize(String name) {
    Matcher groups = GROUPS.matcher(name);
    if (groups.matches()) {
      return Integer.parseInt(groups.group(1)) / Byte.SIZE;
    } else if (name.matches("MOVDQ[AU]\\d+")) {
      return Integer.parseInt(name.substring("MOVDQU".length())) / Byte.SIZE;
    } else if (name.startsWith("PUNPCK")) {
      return sizeOf(name.charAt("PUNPCKL".length()));
    } else if (name.endsWith("PD") || name.matches("[^P].*SD|MOVDDUP")) {
      return Long.BYTES;
    } else if (name.matches(".*[PS]S|MOVS[HL]DUP")) {
      return Integer.BYTES;
    }
    return name.equals("PALIGNR") ? 1 : sizeOf(name.charAt(name.length() - 1));
  }

  static int sizeOf(char letter) {
    int power = "BWDQ".indexOf(letter);
    return power < 0 ? 0 : 1 << power;
  }

  /** The operand that a legacy form shares with its destination. */
  static int first(Execution run) {
    return run.isLegacy() ? 0 : 1;
  }

  static boolean isAbove(Execution run, Cell cell) {
    return !run.isLegacy()
        && cell.slot() >= Register.ZMM0
        && run.isRegister(0)
        && run.indexIn(0, cell.plus(-cell.byteInRegister())) == 0
        && cell.byteInRegister() >= run.size(0);
  }

  private static Source aboveScalar(Execution run, Cell cell, int index) {
    if (run.name.startsWith("MOV") && run.isMemory(1)) {
      return Source.ZERO_EXTENSION;
    }
    boolean keeps = run.isLegacy() || run.is("FN?M(ADD|SUB).*");
    return keeps ? new Source.Untouched(cell) : run.copy(1, index);
  }

  private static @Nullable Source moved(Execution run, Cell cell, int index) {
    int a = first(run);
    int b = a + 1;
    int half = Long.BYTES;
    if (run.is(WHOLE)) {
      return run.copy(1, index);
    } else if (run.is(CONSTANT_IF_SAME)) {
      return run.sameRegister(a, b) ? Source.CONSTANT : null;
    } else if (run.is("P?(COMPRESS|EXPAND).*")) {
      return Gathers.packed(run, cell, index);
    }
    return switch (run.name) {
      case "MOVD", "MOVQ", "MOVW", "KMOVB", "KMOVW", "KMOVD", "KMOVQ", "MOVQ2DQ" ->
          index < elementSize(run.name) ? run.copy(1, index) : Source.ZERO_EXTENSION;
      case "MOVDQ2Q" -> run.copy(1, index);
      case "MOVSS", "MOVSD" -> run.copy(run.count() - 1, index);
      case "MOVLPS", "MOVLPD" ->
          cell.inMemory()
              ? run.copy(1, index)
              : index < half ? run.copy(b, index) : kept(run, index);
      case "MOVHPS", "MOVHPD", "MOVLHPS" ->
          cell.inMemory()
              ? run.copy(1, half + index)
              : index < half ? kept(run, index) : run.copy(b, index - half);
      case "MOVHLPS" -> index < half ? run.copy(b, half + index) : kept(run, index);
      case "MASKMOVDQU", "MASKMOVQ" -> run.copy(1, index);
      case "MASKMOVPS", "MASKMOVPD", "PMASKMOVD", "PMASKMOVQ" ->
          isNegative(run, 1, index, elementSize(run.name)) ? run.copy(2, index) : Source.CONSTANT;
      default -> null;
    };
  }

  /** A byte of the first source that stays in its position. */
  static Source kept(Execution run, int index) {
    return run.isLegacy() || run.sameRegister(0, 1)
        ? new Source.Untouched(run.cell(0, index))
        : run.copy(1, index);
  }

  /** Whether the element of an operand that holds a byte has its top bit set. */
  static boolean isNegative(Execution run, int operand, int index, int element) {
    return (byte) run.byteOf(operand, index | (element - 1)) < 0;
  }
}
