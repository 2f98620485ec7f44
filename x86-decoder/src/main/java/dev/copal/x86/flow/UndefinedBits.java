package dev.copal.x86.flow;

import dev.copal.x86.ir.Reg;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Which bits of an instruction's results depend on undefined bits of its inputs, for the
 * instructions that the IR leaves to the CPU. Where no rule is exact, a result is undefined only if
 * a whole input is: to miss an error costs less than to report one that is none.
 */
public final class UndefinedBits {
  private static final int ALL = 0xff;

  /** How an instruction's computed bytes follow from its inputs. */
  private enum Rule {
    AND("V?P?AND(P[SD]|[DQ])?"),
    AND_NOT("V?P?ANDN(P[SD]|[DQ])?"),
    OR("V?P?OR(P[SD]|[DQ])?"),
    XOR("V?P?XOR(P[SD]|[DQ])?"),
    BY_ELEMENT(
        "V?P(ADD|SUB|AVG|ABS|CMPEQ|CMPGT|MULL)[BWDQ]|V?(ADD|SUB|MUL|DIV|MIN|MAX|SQRT|CMP)P[SD]"),
    SIGN_BITS("V?PMOVMSKB|V?MOVMSKP[SD]"),
    LOWEST_ONE("BSF|TZCNT"),
    HIGHEST_ONE("BSR|LZCNT"),
    ONE_BIT("BT[SRC]?"),
    /** The destination is read only for the elements that it keeps. */
    OF_LAST_OPERAND("V?CVTT?S[SDI]2S[SDI]|V?(SQRT|ROUND)S[SD]|POPCNT"),
    OF_ANY_BIT(
        "I?DIV|I?MUL|CRC32|V?(ADD|SUB|MUL|DIV|MIN|MAX|CMP|U?COMI)S[SD]|VFN?M(ADD|SUB)\\d+S[SD]"),
    OF_A_WHOLE_INPUT(".*");

    private static final Map<String, Rule> KNOWN = new ConcurrentHashMap<>();

    private final String mnemonics;

    Rule(String mnemonics) {
      this.mnemonics = mnemonics;
    }

    static Rule of(String mnemonic) {
      return KNOWN.computeIfAbsent(
          mnemonic,
          _ ->
              Stream.of(values())
                  .filter(rule -> mnemonic.matches(rule.mnemonics))
                  .findFirst()
                  .orElseThrow());
    }
  }

  private final Execution execution;
  private final DataFlow flow;
  private final MachineState undefined;
  private final Rule rule;

  /** {@code undefined} has a bit set for each bit that was undefined before the instruction. */
  public UndefinedBits(
      DecodedInstruction instruction,
      MachineState before,
      MachineState after,
      MachineState undefined) {
    this.undefined = undefined;
    execution = new Execution(instruction, before, after);
    flow = new DataFlow(execution);
    rule = Rule.of(instruction.mnemonic());
  }

  /** Of a byte of a register, or one of memory that the instruction wrote. */
  public int of(Location result) {
    return switch (flow.sourceOf(result)) {
      case ByteSource.Copy(Location from) -> bitsAt(from);
      case ByteSource.NotMoved(Location from) -> bitsAt(from);
      case ByteSource.Untouched(Location before) -> bitsAt(before);
      case ByteSource.SignExtension(Location sign) -> ((byte) bitsAt(sign) >> Byte.SIZE) & ALL;
      case ByteSource.Converted _ -> 0;
      case ByteSource.Produced produced ->
          produced == ByteSource.Produced.COMPUTED ? computed(result) : 0;
    };
  }

  /** Whether the flags that it sets are undefined. */
  public boolean inFlags() {
    return switch (rule) {
      case ONE_BIT -> !reachesBeyondOperand() && (word(0) >>> bitNumber() & 1) != 0;
      case OF_ANY_BIT ->
          flow.inputs().stream().anyMatch(input -> isData(input) && any(input.span()));
      default -> false;
    };
  }

  private int computed(Location result) {
    int index =
        execution.operandCount() > 0 && execution.hasSpan(0) ? execution.indexIn(0, result) : -1;
    boolean inVector = index >= 0 && result.isIn(Reg.Bank.VECTOR);
    return switch (rule) {
      case AND, AND_NOT, OR, XOR -> inVector ? bitwise(index) : index < 0 ? 0 : bitsAt(result);
      case BY_ELEMENT -> inVector && anyInElement(index) ? ALL : 0;
      case SIGN_BITS -> index < 0 ? 0 : signBits(index);
      case LOWEST_ONE, HIGHEST_ONE -> index == 0 && hidesFirstOne() ? ALL : 0;
      case ONE_BIT ->
          index < 0 || reachesBeyondOperand()
              ? 0
              : bitsAt(result) & ~(int) (1L << bitNumber() >>> (index * Byte.SIZE));
      case OF_LAST_OPERAND -> any(lastOperand()) ? ALL : 0;
      case OF_ANY_BIT -> inFlags() ? ALL : 0;
      case OF_A_WHOLE_INPUT ->
          flow.inputs().stream().anyMatch(input -> isData(input) && all(input.span())) ? ALL : 0;
    };
  }

  private int bitwise(int index) {
    int first = execution.isLegacy() ? 0 : 1;
    int left = bitsAt(execution.location(first, index));
    int right = bitsAt(execution.location(first + 1, index));
    int a = execution.byteOf(first, index);
    int b = execution.byteOf(first + 1, index);
    return (left | right)
        & switch (rule) {
          case AND -> (a | left) & (b | right);
          case AND_NOT -> (~a | left) & (b | right);
          case OR -> (~a | left) & (~b | right);
          default -> left ^ right;
        };
  }

  private boolean anyInElement(int index) {
    int size = VectorMnemonic.of(execution).elementSize();
    for (int operand = execution.isLegacy() ? 0 : 1;
        size > 0 && operand < execution.operandCount();
        operand++) {
      if (execution.hasSpan(operand)
          && any(execution.location(operand, index / size * size).span(size))) {
        return true;
      }
    }
    return false;
  }

  private int signBits(int index) {
    int size = VectorMnemonic.of(execution).elementSize();
    int bits = 0;
    for (int bit = 0; bit < Byte.SIZE; bit++) {
      int top = (index * Byte.SIZE + bit + 1) * size - 1;
      bits |=
          top < execution.size(1)
              ? bitsAt(execution.location(1, top)) >> (Byte.SIZE - 1) << bit
              : 0;
    }
    return bits;
  }

  private boolean hidesFirstOne() {
    long unknown = word(1);
    long ones = word(execution.before, 1) & ~unknown;
    return rule == Rule.LOWEST_ONE
        ? Long.numberOfTrailingZeros(unknown) < Long.numberOfTrailingZeros(ones)
        : Long.numberOfLeadingZeros(unknown) < Long.numberOfLeadingZeros(ones);
  }

  private boolean reachesBeyondOperand() {
    return execution.isMemory(0) && execution.isRegister(1);
  }

  private int bitNumber() {
    return (execution.isImmediate(1) ? execution.immediate() : execution.byteOf(1, 0))
        % (execution.size(0) * Byte.SIZE);
  }

  private Span lastOperand() {
    int last = execution.operandCount() - 1;
    Span span = execution.span(execution.hasSpan(last) ? last : last - 1);
    return span.start().isIn(Reg.Bank.VECTOR)
        ? span.start().span(VectorMnemonic.of(execution).sourceElementSize())
        : span;
  }

  private static boolean isData(DataFlow.Read input) {
    return !input.forAddress() && !input.span().start().isIn(Reg.FLAGS);
  }

  private long word(int operand) {
    return word(undefined, operand);
  }

  private long word(MachineState state, int operand) {
    long word = 0;
    for (int i = execution.size(operand) - 1; i >= 0; i--) {
      word = word << Byte.SIZE | Byte.toUnsignedLong(state.byteAt(execution.location(operand, i)));
    }
    return word;
  }

  private boolean any(Span span) {
    return IntStream.range(0, span.size()).anyMatch(i -> bitsAt(span.start().plus(i)) != 0);
  }

  private boolean all(Span span) {
    return IntStream.range(0, span.size()).allMatch(i -> bitsAt(span.start().plus(i)) == ALL);
  }

  private int bitsAt(Location location) {
    return Byte.toUnsignedInt(undefined.byteAt(location));
  }
}
