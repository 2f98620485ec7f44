package dev.copal.debugger.gdb.protocol;

import java.nio.ByteBuffer;
import java.util.function.IntToLongFunction;

/**
 * A breakpoint's condition, as one of gdb's agent expressions: bytecode for a stack of 64-bit
 * words. gdb checks the condition again at each stop, so in any doubt it counts as true.
 */
public final class Condition {
  private static final int ADD = 0x02;
  private static final int SUB = 0x03;
  private static final int MUL = 0x04;
  private static final int DIV_SIGNED = 0x05;
  private static final int DIV_UNSIGNED = 0x06;
  private static final int REM_SIGNED = 0x07;
  private static final int REM_UNSIGNED = 0x08;
  private static final int LSH = 0x09;
  private static final int RSH_SIGNED = 0x0a;
  private static final int RSH_UNSIGNED = 0x0b;
  private static final int LOG_NOT = 0x0e;
  private static final int BIT_AND = 0x0f;
  private static final int BIT_OR = 0x10;
  private static final int BIT_XOR = 0x11;
  private static final int BIT_NOT = 0x12;
  private static final int EQUAL = 0x13;
  private static final int LESS_SIGNED = 0x14;
  private static final int LESS_UNSIGNED = 0x15;
  private static final int EXT = 0x16;
  private static final int REF8 = 0x17;
  private static final int REF16 = 0x18;
  private static final int REF32 = 0x19;
  private static final int REF64 = 0x1a;
  private static final int IF_GOTO = 0x20;
  private static final int GOTO = 0x21;
  private static final int CONST8 = 0x22;
  private static final int CONST16 = 0x23;
  private static final int CONST32 = 0x24;
  private static final int CONST64 = 0x25;
  private static final int REG = 0x26;
  private static final int END = 0x27;
  private static final int DUP = 0x28;
  private static final int POP = 0x29;
  private static final int ZERO_EXT = 0x2a;
  private static final int SWAP = 0x2b;
  private static final int PICK = 0x32;
  private static final int ROT = 0x33;

  private static final int MOST_STEPS = 10_000;
  private static final int MOST_WORDS = 100;

  private final ByteBuffer code;
  private final long[] stack = new long[MOST_WORDS];
  private int depth;

  public Condition(byte[] code) {
    this.code = ByteBuffer.wrap(code);
  }

  /** {@code registers} gives the low word of a register, by its number in the protocol. */
  public boolean mayHold(Snapshot memory, IntToLongFunction registers) {
    code.rewind();
    depth = 0;
    try {
      for (int steps = 0; steps < MOST_STEPS; steps++) {
        int operation = (int) operand(1);
        if (operation == END) {
          return pop() != 0;
        }
        run(operation, memory, registers);
      }
      return true;
    } catch (Refusal | ArithmeticException _) {
      return true;
    }
  }

  private void run(int operation, Snapshot memory, IntToLongFunction registers) {
    switch (operation) {
      case CONST8, CONST16, CONST32, CONST64 -> push(operand(1 << (operation - CONST8)));
      case REF8, REF16, REF32, REF64 -> push(memory.value(pop(), 1 << (operation - REF8)));
      case REG -> push(registers.applyAsLong((int) operand(2)));
      case LOG_NOT -> push(pop() == 0 ? 1 : 0);
      case BIT_NOT -> push(~pop());
      case EXT, ZERO_EXT -> {
        long unused = Math.max(0, Long.SIZE - operand(1));
        long high = pop() << unused;
        push(operation == EXT ? high >> unused : high >>> unused);
      }
      case GOTO, IF_GOTO -> {
        int target = (int) Math.min(operand(2), code.limit());
        if (operation == GOTO || pop() != 0) {
          code.position(target);
        }
      }
      case DUP -> push(peek(0));
      case PICK -> push(peek((int) operand(1)));
      case POP -> pop();
      case SWAP -> sink(1);
      case ROT -> sink(2);
      default -> {
        long right = pop();
        push(binary(operation, pop(), right));
      }
    }
  }

  private static long binary(int operation, long left, long right) {
    boolean shifts = operation == LSH || operation == RSH_SIGNED || operation == RSH_UNSIGNED;
    require(!shifts || Long.compareUnsigned(right, Long.SIZE) < 0);
    return switch (operation) {
      case ADD -> left + right;
      case SUB -> left - right;
      case MUL -> left * right;
      case DIV_SIGNED -> left / right;
      case DIV_UNSIGNED -> Long.divideUnsigned(left, right);
      case REM_SIGNED -> left % right;
      case REM_UNSIGNED -> Long.remainderUnsigned(left, right);
      case LSH -> left << right;
      case RSH_SIGNED -> left >> right;
      case RSH_UNSIGNED -> left >>> right;
      case BIT_AND -> left & right;
      case BIT_OR -> left | right;
      case BIT_XOR -> left ^ right;
      case EQUAL -> left == right ? 1 : 0;
      case LESS_SIGNED -> left < right ? 1 : 0;
      case LESS_UNSIGNED -> Long.compareUnsigned(left, right) < 0 ? 1 : 0;
      default -> throw new Refusal("unknown bytecode");
    };
  }

  /** Moves the top word below some others. */
  private void sink(int places) {
    require(places < depth);
    long top = peek(0);
    System.arraycopy(stack, depth - 1 - places, stack, depth - places, places);
    stack[depth - 1 - places] = top;
  }

  /** Big-endian and unsigned. */
  private long operand(int size) {
    require(code.remaining() >= size);
    long value = 0;
    for (int i = 0; i < size; i++) {
      value = value << Byte.SIZE | Byte.toUnsignedLong(code.get());
    }
    return value;
  }

  private void push(long value) {
    require(depth < MOST_WORDS);
    stack[depth++] = value;
  }

  private long pop() {
    long top = peek(0);
    depth--;
    return top;
  }

  private long peek(int below) {
    require(below < depth);
    return stack[depth - 1 - below];
  }

  private static void require(boolean valid) {
    if (!valid) {
      throw new Refusal("invalid bytecode");
    }
  }
}
