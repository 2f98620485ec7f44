package dev.copal.x86.flow;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the mnemonic of a vector instruction says about it. iced-x86 does not describe the elements
 * of a register operand, so their sizes are read, once for each mnemonic, from the suffixes that
 * the manual's names have: {@code VPMOVZXBD} makes 4-byte elements (D) from 1-byte ones (B).
 *
 * @param elementSize the size of the result's elements, or 0 if the name does not give it
 * @param sourceElementSize the same for the source. It differs only for an extension, a narrowing
 *     or a conversion of a scalar.
 * @param isScalar whether it works on the lowest element alone
 * @param isConversion whether it converts between formats of numbers
 * @param isFused whether it is a fused multiply-add, whose destination is also its first source
 */
record VectorMnemonic(
    VectorOperation operation,
    int elementSize,
    int sourceElementSize,
    boolean isScalar,
    boolean isConversion,
    boolean isFused) {
  private static final Map<Integer, VectorMnemonic> KNOWN = new ConcurrentHashMap<>();

  /** A size in bits, as in {@code INSERTF32X4} and {@code MOVDQU16}. */
  private static final Pattern SIZE_IN_BITS = Pattern.compile(".*(32|64)X\\d|MOVDQ[AU](\\d+)");

  static VectorMnemonic of(Execution execution) {
    VectorMnemonic known = KNOWN.get(execution.mnemonic());
    return known != null
        ? known
        : KNOWN.computeIfAbsent(execution.mnemonic(), _ -> parse(execution));
  }

  private static VectorMnemonic parse(Execution execution) {
    String full = execution.decoded.mnemonic();
    String name = !execution.isLegacy() && full.startsWith("V") ? full.substring(1) : full;
    VectorOperation operation = VectorOperation.of(execution.mnemonic());
    int elementSize = elementSize(name);
    int sourceElementSize =
        switch (operation) {
          case ZERO_EXTEND, SIGN_EXTEND, TRUNCATE, SATURATE ->
              sizeOf(name.charAt(name.length() - 2));
          default ->
              name.matches("CVTT?SS2.*")
                  ? Float.BYTES
                  : name.matches("CVTT?SD2.*") ? Double.BYTES : elementSize;
        };
    return new VectorMnemonic(
        operation,
        elementSize,
        sourceElementSize,
        name.matches("(?!P|BROADCAST)\\w+S[SD]|CVTT?S[SD]2U?SI"),
        name.startsWith("CVT"),
        name.matches("FN?M(ADD|SUB).*"));
  }

  private static int elementSize(String name) {
    Matcher bits = SIZE_IN_BITS.matcher(name);
    if (bits.matches()) {
      return Integer.parseInt(bits.group(bits.group(1) != null ? 1 : 2)) / Byte.SIZE;
    } else if (name.startsWith("PUNPCK")) {
      // PUNPCKLBW interleaves bytes, and only calls the pairs words.
      return sizeOf(name.charAt("PUNPCKL".length()));
    } else if (name.endsWith("PD") || name.matches("[^P].*SD|MOVDDUP")) {
      return Double.BYTES;
    } else if (name.matches(".*[PS]S|MOVS[HL]DUP")) {
      return Float.BYTES;
    }
    return name.equals("PALIGNR") ? 1 : sizeOf(name.charAt(name.length() - 1));
  }

  /** The size of a byte, word, doubleword or quadword by its initial, or 0 for another letter. */
  private static int sizeOf(char letter) {
    int power = "BWDQ".indexOf(letter);
    return power < 0 ? 0 : 1 << power;
  }
}
