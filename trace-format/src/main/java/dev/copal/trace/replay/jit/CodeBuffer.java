package dev.copal.trace.replay.jit;

import static dev.copal.trace.model.Register.RBP;
import static dev.copal.trace.model.Register.RSP;

import java.util.Arrays;

/**
 * Machine code being written. The few moves and jumps that make up most of it are encoded directly,
 * since a recording writes millions of them. Registers go by their numbers in machine code.
 */
public class CodeBuffer {
  public static final int BELOW = 2;
  public static final int EQUAL = 4;
  public static final int NOT_EQUAL = 5;
  public static final int ABOVE = 7;

  public static final int JUMP_BYTES = 5;
  private static final int HALT = 0xf4;

  private byte[] code = new byte[1024];
  private int size;
  private long origin;

  public void start(long address) {
    origin = address;
    size = 0;
  }

  public int offset() {
    return size;
  }

  public long address() {
    return origin + size;
  }

  public byte[] toArray() {
    return Arrays.copyOf(code, size);
  }

  public void bytes(int... values) {
    for (int value : values) {
      put(value);
    }
  }

  public void copy(byte[] original) {
    for (byte value : original) {
      put(value);
    }
  }

  public void padTo(long address) {
    while (address() < address) {
      put(HALT);
    }
  }

  public void load(int register, Operand from) {
    load(register, from, Long.BYTES);
  }

  /** Zero-extends 1, 2, 4 or 8 bytes. */
  public void load(int register, Operand from, int bytes) {
    int opcode = bytes >= Integer.BYTES ? 0x8b : bytes == Short.BYTES ? 0x0fb7 : 0x0fb6;
    withOperand(opcode, bytes == Long.BYTES, register, from, 0);
  }

  public void store(Operand to, int register) {
    store(to, register, Long.BYTES);
  }

  public void store(Operand to, int register, int bytes) {
    if (bytes == Short.BYTES) {
      put(0x66);
    }
    withOperand(bytes == 1 ? 0x88 : 0x89, bytes == Long.BYTES, register, to, 0);
  }

  /** Stores 8 bytes. */
  public void storeConstant(Operand to, int value) {
    withOperand(0xc7, true, 0, to, Integer.BYTES);
    put32(value);
  }

  public void loadAddress(int register, Operand of) {
    withOperand(0x8d, true, register, of.in(0), 0);
  }

  public void storeCondition(int condition, Operand to) {
    withOperand(0x0f90 + condition, false, 0, to, 0);
  }

  public void move(int register, long value) {
    if (value >>> Integer.SIZE != 0) {
      moveWide(register, value);
      return;
    }
    shortForm(0xb8, register);
    put32((int) value);
  }

  /** Always 10 bytes. */
  public void moveWide(int register, long value) {
    put(0x48 | register >> 3);
    put(0xb8 | (register & 7));
    put32((int) value);
    put32((int) (value >> Integer.SIZE));
  }

  public void push(int register) {
    shortForm(0x50, register);
  }

  public void pop(int register) {
    shortForm(0x58, register);
  }

  public void pushFlags() {
    put(0x9c);
  }

  public void popFlags() {
    put(0x9d);
  }

  public void jumpThrough(Operand pointer) {
    withOperand(0xff, false, 4, pointer, 0);
  }

  public void jump(long target) {
    put(0xe9);
    put32(Math.toIntExact(target - (address() + Integer.BYTES)));
  }

  public void jumpIf(int condition, long target) {
    put(0x0f);
    put(0x80 + condition);
    put32(Math.toIntExact(target - (address() + Integer.BYTES)));
  }

  /** A jump whose target is filled in later. Returns the offset of its displacement. */
  public int jumpLater() {
    put(0xe9);
    put32(0);
    return size - Integer.BYTES;
  }

  public int jumpLaterIf(int condition) {
    put(0x0f);
    put(0x80 + condition);
    put32(0);
    return size - Integer.BYTES;
  }

  /** Points an earlier jump here. */
  public void land(int displacementAt) {
    int end = size;
    size = displacementAt;
    put32(end - (displacementAt + Integer.BYTES));
    size = end;
  }

  /** Likewise a short jump that ends at an offset. */
  public void landShort(int end) {
    code[end - 1] = (byte) (size - end);
  }

  /** {@code jrcxz} over the jump that comes next. */
  public void skipJumpIfCountIsZero() {
    put(0xe3);
    put(JUMP_BYTES);
  }

  /** {@code jrcxz} back to an offset close by. */
  public void jumpBackIfCountIsZero(int offset) {
    put(0xe3);
    put(offset - (size + 1));
  }

  /** An opcode of one or two bytes on two registers, or on an opcode extension and one. */
  public void withRegisters(int opcode, boolean wide, int register, int other) {
    put(0x40 | (wide ? 8 : 0) | (register >> 3) << 2 | other >> 3);
    if (opcode > 0xff) {
      put(opcode >> Byte.SIZE);
    }
    put(opcode);
    put(0xc0 | (register & 7) << 3 | (other & 7));
  }

  /** {@code OP register, operand} on 64 bits, for one of the opcodes of {@link RecipeRoutines}. */
  public void apply(int opcode, int register, Operand operand) {
    withOperand(opcode, true, register, operand, 0);
  }

  /** {@code OP operand, register}. */
  public void applyTo(int opcode, Operand operand, int register) {
    withOperand(opcode - 2, true, register, operand, 0);
  }

  /** {@code OP register, constant}, on 64 bits if {@code wide} and else on 32. */
  public void applyConstant(int opcode, boolean wide, int register, int constant) {
    withRegisters(constant == (byte) constant ? 0x83 : 0x81, wide, opcode >> 3, register);
    putConstant(constant);
  }

  /** {@code OP operand, constant} on 64 bits. */
  public void applyConstant(int opcode, Operand operand, int constant) {
    boolean small = constant == (byte) constant;
    withOperand(small ? 0x83 : 0x81, true, opcode >> 3, operand, small ? 1 : Integer.BYTES);
    putConstant(constant);
  }

  public void copyRegister(int to, int from) {
    withRegisters(0x8b, true, to, from);
  }

  /** The low 32 bits of a product, zero-extended. */
  public void multiply(int to, int from, int constant) {
    withRegisters(0x69, false, to, from);
    put32(constant);
  }

  public void storeByte(Operand to, int value) {
    withOperand(0xc6, false, 0, to, 1);
    put(value);
  }

  public void jumpToRegister(int register) {
    withRegisters(0xff, false, 4, register);
  }

  public void returnToCaller() {
    put(0xc3);
  }

  private void putConstant(int constant) {
    if (constant == (byte) constant) {
      put(constant);
    } else {
      put32(constant);
    }
  }

  public void call(long target) {
    put(0xe8);
    put32(Math.toIntExact(target - (address() + Integer.BYTES)));
  }

  private void shortForm(int opcode, int register) {
    if (register >= 8) {
      put(0x41);
    }
    put(opcode | (register & 7));
  }

  /** An opcode of one or two bytes and its operands, before {@code trailing} bytes of constant. */
  public void withOperand(int opcode, boolean wide, int register, Operand operand, int trailing) {
    if (operand.segment() != 0) {
      put(operand.segment());
    }
    if (operand.narrow()) {
      put(0x67);
    }
    int rex =
        (wide ? 8 : 0)
            | (register >> 3) << 2
            | (operand.index() >= 8 ? 2 : 0)
            | (operand.base() >= 8 ? 1 : 0);
    // Without a REX prefix, a byte store from register 4 to 7 would mean ah to bh.
    if (rex != 0 || opcode == 0x88) {
      put(0x40 | rex);
    }
    if (opcode > 0xff) {
      put(opcode >> Byte.SIZE);
    }
    put(opcode);
    addressing((register & 7) << 3, operand, trailing);
  }

  private void addressing(int registerField, Operand operand, int trailing) {
    int base = operand.base();
    if (base == Operand.RIP) {
      put(registerField | RBP);
      put32(Math.toIntExact(operand.displacement() - (address() + Integer.BYTES + trailing)));
      return;
    }
    int displacement =
        operand.narrow() ? (int) operand.displacement() : Math.toIntExact(operand.displacement());
    int scaledIndex = operand.shift() << 6 | (operand.index() < 0 ? RSP : operand.index() & 7) << 3;
    if (base == Operand.NONE) {
      put(registerField | RSP);
      put(scaledIndex | RBP);
      put32(displacement);
      return;
    }
    int mode =
        displacement == 0 && (base & 7) != RBP ? 0 : displacement == (byte) displacement ? 1 : 2;
    if (operand.index() >= 0 || (base & 7) == RSP) {
      put(mode << 6 | registerField | RSP);
      put(scaledIndex | (base & 7));
    } else {
      put(mode << 6 | registerField | (base & 7));
    }
    if (mode == 1) {
      put(displacement);
    } else if (mode == 2) {
      put32(displacement);
    }
  }

  public void put32(int value) {
    for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
      put(value >> shift);
    }
  }

  public void put(int value) {
    if (size == code.length) {
      code = Arrays.copyOf(code, 2 * size);
    }
    code[size++] = (byte) value;
  }
}
