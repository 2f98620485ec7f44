package dev.copal.x86.ir;

import java.util.List;

/** A full-width register. Those wider than 64 bits are lanes of 64 bits, the lowest first. */
public record Reg(Bank bank, int number) {
  /** A kind of register. */
  public enum Bank {
    GENERAL,
    FLAGS,
    FS_BASE,
    GS_BASE,
    MXCSR,
    X87_CONTROL,
    X87_STATUS,
    X87_TAGS,
    MASK,
    X87,
    VECTOR
  }

  public static final Reg RAX = general(0);
  public static final Reg RCX = general(1);
  public static final Reg RDX = general(2);
  public static final Reg RBX = general(3);
  public static final Reg RSP = general(4);
  public static final Reg RBP = general(5);
  public static final Reg RSI = general(6);
  public static final Reg RDI = general(7);
  public static final Reg R11 = general(11);
  public static final Reg FLAGS = new Reg(Bank.FLAGS, 0);
  public static final Reg FS_BASE = new Reg(Bank.FS_BASE, 0);
  public static final Reg GS_BASE = new Reg(Bank.GS_BASE, 0);
  public static final Reg MXCSR = new Reg(Bank.MXCSR, 0);

  public static final Reg X87_STATUS = new Reg(Bank.X87_STATUS, 0);
  public static final Reg X87_TAGS = new Reg(Bank.X87_TAGS, 0);

  private static final List<String> LOW_NAMES =
      List.of("rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi");

  /** By its number in machine code. */
  public static Reg general(int number) {
    return new Reg(Bank.GENERAL, number);
  }

  public static Reg vector(int number) {
    return new Reg(Bank.VECTOR, number);
  }

  public int lanes() {
    return switch (bank) {
      case VECTOR -> 8;
      case X87 -> 2;
      default -> 1;
    };
  }

  public Value.Lane lane(int lane) {
    return new Value.Lane(this, lane);
  }

  public Value.Lane value() {
    return lane(0);
  }

  public String name() {
    return switch (bank) {
      case GENERAL -> number < LOW_NAMES.size() ? LOW_NAMES.get(number) : "r" + number;
      case FLAGS -> "rflags";
      case FS_BASE -> "fs_base";
      case GS_BASE -> "gs_base";
      case MXCSR -> "mxcsr";
      case X87_CONTROL -> "fcw";
      case X87_STATUS -> "fsw";
      case X87_TAGS -> "ftw";
      case MASK -> "k" + number;
      case X87 -> "st" + number;
      case VECTOR -> "zmm" + number;
    };
  }
}
