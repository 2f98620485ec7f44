package dev.copal.symbols.dwarf.expression;

import dev.copal.symbols.elf.SectionReader;

/** The {@code DW_OP} numbers that are evaluated here. */
public final class Op {
  public static final int ADDR = 0x03;
  public static final int DEREF = 0x06;
  static final int CONST1U = 0x08;
  static final int CONST8S = 0x0f;
  public static final int CONSTU = 0x10;
  static final int CONSTS = 0x11;
  static final int DUP = 0x12;
  static final int DROP = 0x13;
  static final int OVER = 0x14;
  static final int PICK = 0x15;
  static final int SWAP = 0x16;
  static final int ROT = 0x17;
  static final int ABS = 0x19;
  static final int AND = 0x1a;
  static final int DIV = 0x1b;
  static final int MINUS = 0x1c;
  static final int MOD = 0x1d;
  static final int MUL = 0x1e;
  static final int NEG = 0x1f;
  static final int NOT = 0x20;
  static final int OR = 0x21;
  static final int PLUS = 0x22;
  static final int PLUS_UCONST = 0x23;
  static final int SHL = 0x24;
  static final int SHR = 0x25;
  static final int SHRA = 0x26;
  static final int XOR = 0x27;
  static final int BRA = 0x28;
  static final int EQ = 0x29;
  static final int GE = 0x2a;
  static final int GT = 0x2b;
  static final int LE = 0x2c;
  static final int LT = 0x2d;
  static final int NE = 0x2e;
  static final int SKIP = 0x2f;
  static final int LIT0 = 0x30;
  public static final int REG0 = 0x50;
  static final int BREG0 = 0x70;
  static final int REGX = 0x90;
  public static final int FBREG = 0x91;
  static final int BREGX = 0x92;
  static final int PIECE = 0x93;
  static final int DEREF_SIZE = 0x94;
  public static final int NOP = 0x96;
  static final int PUSH_OBJECT_ADDRESS = 0x97;
  public static final int FORM_TLS_ADDRESS = 0x9b;
  public static final int CALL_FRAME_CFA = 0x9c;
  static final int BIT_PIECE = 0x9d;
  static final int IMPLICIT_VALUE = 0x9e;
  static final int STACK_VALUE = 0x9f;
  static final int IMPLICIT_POINTER = 0xa0;
  public static final int ADDRX = 0xa1;
  public static final int CONSTX = 0xa2;
  static final int ENTRY_VALUE = 0xa3;
  static final int CONST_TYPE = 0xa4;
  static final int REGVAL_TYPE = 0xa5;
  static final int DEREF_TYPE = 0xa6;
  static final int CONVERT = 0xa8;
  static final int REINTERPRET = 0xa9;
  public static final int GNU_PUSH_TLS_ADDRESS = 0xe0;
  static final int GNU_UNINIT = 0xf0;
  static final int GNU_IMPLICIT_POINTER = 0xf2;
  static final int GNU_ENTRY_VALUE = 0xf3;
  static final int GNU_CONST_TYPE = 0xf4;
  static final int GNU_REGVAL_TYPE = 0xf5;
  static final int GNU_DEREF_TYPE = 0xf6;
  static final int GNU_CONVERT = 0xf7;
  static final int GNU_REINTERPRET = 0xf9;
  static final int GNU_PARAMETER_REF = 0xfa;
  public static final int GNU_ADDR_INDEX = 0xfb;
  public static final int GNU_CONST_INDEX = 0xfc;
  static final int GNU_VARIABLE_VALUE = 0xfd;

  private Op() {}

  /** Whether the operation is one of the eight that push a constant of a fixed size. */
  public static boolean isFixedConstant(int op) {
    return op >= CONST1U && op <= CONST8S;
  }

  /** They come in pairs, unsigned and signed, of 1, 2, 4 and 8 bytes. */
  public static long readFixedConstant(int op, SectionReader in) {
    int size = 1 << ((op - CONST1U) / 2);
    return op % 2 == 0 ? in.unsigned(size) : in.signed(size);
  }
}
