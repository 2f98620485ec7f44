package dev.copal.dbt.linux;

import java.util.Arrays;

/** A {@code user_regs_struct}. General registers go by their numbers in machine code. */
public final class Registers {
  static final int WORDS = 27;
  private static final int[] GENERAL = {10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0};
  private static final int[] ARGUMENTS = {7, 6, 2, 10, 8, 9};
  private static final int[] I386_ARGUMENTS = {3, 1, 2, 6, 7, 5};
  private static final long LOW_HALF = 0xffff_ffffL;
  private static final int SYSCALL_NUMBER = 15;
  private static final int RIP = 16;
  private static final int CS = 17;
  private static final int FLAGS = 18;
  static final int FS_BASE = 21;
  private static final int GS_BASE = 22;
  private static final int CS_OF_64_BIT_CODE = 0x33;

  /** As a system call's number: there is no call to run or to restart. */
  public static final long NO_SYSCALL = -1;

  final long[] words = new long[WORDS];

  Registers() {}

  public Registers copy() {
    Registers copy = new Registers();
    System.arraycopy(words, 0, copy.words, 0, WORDS);
    return copy;
  }

  public long get(int register) {
    return words[GENERAL[register]];
  }

  public void set(int register, long value) {
    words[GENERAL[register]] = value;
  }

  public long pc() {
    return words[RIP];
  }

  public void setPc(long pc) {
    words[RIP] = pc;
  }

  /** {@code orig_rax}. */
  public long syscallNumber() {
    return words[SYSCALL_NUMBER];
  }

  public void setSyscallNumber(long number) {
    words[SYSCALL_NUMBER] = number;
  }

  public long[] arguments() {
    long[] arguments = new long[ARGUMENTS.length];
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] = get(ARGUMENTS[i]);
    }
    return arguments;
  }

  /** Those of a call by the 32-bit interface. */
  public long[] i386Arguments() {
    return Arrays.stream(I386_ARGUMENTS).mapToLong(each -> get(each) & LOW_HALF).toArray();
  }

  public void setArguments(long... arguments) {
    for (int i = 0; i < arguments.length; i++) {
      set(ARGUMENTS[i], arguments[i]);
    }
  }

  public long flags() {
    return words[FLAGS];
  }

  public void setFlags(long flags) {
    words[FLAGS] = flags;
  }

  public long fsBase() {
    return words[FS_BASE];
  }

  public long gsBase() {
    return words[GS_BASE];
  }

  public void setBases(long fsBase, long gsBase) {
    words[FS_BASE] = fsBase;
    words[GS_BASE] = gsBase;
  }

  public boolean is64Bit() {
    return words[CS] == CS_OF_64_BIT_CODE;
  }
}
