package dev.copal.instrument;

import static dev.copal.trace.model.Register.R11;
import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;

import dev.copal.base.syscalls.Syscall;
import dev.copal.trace.replay.jit.Operand;

/** The pieces of translated code that belong to no block. */
public final class Routines {
  private static final int SPACING = 64;
  private static final int STORE_CONSTANT = 0xc7;
  public static final int SYSCALL_BYTES = 2;

  /**
   * Spills rcx, r11 and rax, then stops in the tracer by a {@code syscall}, which raises no signal.
   * Where system calls do not stop the thread, it uses {@code int3}.
   */
  static final long LEAVE = Layout.ROUTINES;

  /** The same, with rcx and r11 spilled already. */
  static final long LEAVE_SPILLED = LEAVE + 7 + 7;

  /** Where a thread is after that trap. */
  public static final long TRAPPED = LEAVE_SPILLED + 7 + 5 + 7 + 2 + 1;

  /** Where a thread is once it has stopped in {@link #LEAVE}. */
  public static final long LEFT = TRAPPED + SYSCALL_BYTES;

  /** Where an indirect branch ends up if no landing takes it. */
  public static final long NOT_FOUND = LEAVE + SPACING;

  /** A bare {@code syscall}, for the tracer's own calls and for restarts. */
  public static final long SYSCALL = NOT_FOUND + SPACING;

  /** A bare {@code int 0x80}, which is as long. */
  public static final long I386_SYSCALL = SYSCALL + SPACING;

  /** A {@code nop}, after which the trap flag raises its trap. */
  public static final long SINGLE_STEP = I386_SYSCALL + SPACING;

  /** Raises a general protection fault, as a branch to a non-canonical address does. */
  public static final long PROTECTION_FAULT = SINGLE_STEP + SPACING;

  /** See {@link Rescue}. */
  private static final long RESCUE = PROTECTION_FAULT + SPACING;

  /** See {@link QuickCalls}. */
  static final long QUICK_CALL = RESCUE + 8 * SPACING;

  /** A stub's code is followed by its guest address. */
  static final int STUB_PC_AT = 16;

  public static final int STUB_BYTES = STUB_PC_AT + Long.BYTES;

  /** Where in a landing its jump to the next has its displacement. Its other jump ends it. */
  public static final int LANDING_NEXT = 7 + 7 + 3 + 7 + 7 + 2 + 1;

  private Routines() {}

  /** What lies at {@link Layout#ROUTINES}. */
  public static byte[] code(Style style) {
    Assembler code = new Assembler();
    code.start(LEAVE);
    code.store(Operand.slot(Layout.spill(RCX)), RCX);
    code.store(Operand.slot(style.countsInRegister() ? Layout.COUNT : Layout.spill(R11)), R11);
    code.store(Operand.slot(Layout.spill(RAX)), RAX);
    // The call is skipped, unless the tracer has died.
    code.move(RAX, Syscall.GETPID);
    code.load(RCX, Operand.slot(Layout.QUICK));
    code.bytes(0xe3, 1, 0xcc, 0x0f, 0x05); // jrcxz over the int3; syscall
    code.jump(RESCUE);
    code.padTo(NOT_FOUND);
    code.load(RCX, Operand.slot(Layout.spill(RCX)));
    leave(code, CacheExit.NOT_FOUND, 0);
    code.padTo(SYSCALL);
    code.bytes(0x0f, 0x05);
    code.jumpThrough(Operand.slot(Layout.NATIVE_PC));
    code.padTo(I386_SYSCALL);
    code.bytes(0xcd, 0x80);
    code.jumpThrough(Operand.slot(Layout.NATIVE_PC));
    code.padTo(SINGLE_STEP);
    code.bytes(0x90);
    code.padTo(RESCUE);
    Rescue.emitAfterLeaving(code);
    code.padTo(QUICK_CALL);
    QuickCalls.emitRoutine(code);
    return code.toArray();
  }

  /** Where branches to a guest address go while it has no translation. */
  public static byte[] stub(Assembler code, long address, int number, long pc) {
    code.start(address);
    leave(code, CacheExit.CONTINUE, number);
    code.put32((int) pc);
    code.put32((int) (pc >> Integer.SIZE));
    return code.toArray();
  }

  /**
   * The code of a landing, which is one entry of the hash table for indirect branches. It compares
   * the branch's target with one guest address. If they are equal it jumps to that address's
   * translation, and otherwise to the next landing with the same low 16 bits. The caller fills in
   * both jumps.
   */
  public static byte[] landing(Assembler code, Style style, long address, long pc) {
    code.start(address);
    code.load(RCX, Operand.slot(Layout.BRANCH_TARGET));
    // With no second register, the address is taken off a half at a time.
    int low = -(int) pc;
    long high = Long.reverseBytes(pc + low);
    addToCount(code, low);
    code.bytes(0x48, 0x0f, 0xc9); // bswap rcx
    addToCount(code, (int) -(high / 2));
    addToCount(code, (int) -(high - high / 2));
    if (style == Style.LIGHT) {
      code.bytes(0xe3, 2 * Assembler.JUMP_BYTES); // jrcxz over both jumps
      code.jumpLater();
      int turnIsOver = code.offset();
      code.jump(NOT_FOUND);
      Counter.test(code, style, 0);
      code.jumpBackIfCountIsZero(turnIsOver);
    } else {
      code.skipJumpIfCountIsZero();
      code.jumpLater();
    }
    code.load(RCX, Operand.slot(Layout.spill(RCX)));
    code.jumpLater();
    return code.toArray();
  }

  /** {@code lea rcx, [rcx + constant]}, always in its long form. */
  private static void addToCount(Assembler code, int constant) {
    code.bytes(0x48, 0x8d, 0x89);
    code.put32(constant);
  }

  /** Jumps to the first landing for {@link Layout#BRANCH_TARGET}, with rcx spilled. */
  static void lookUp(Assembler code) {
    // The table is aligned to its size, so the target's low bits can be merged into its address.
    code.moveWide(RCX, Layout.TABLE / Long.BYTES);
    code.bytes(0x66);
    code.load(RCX, Operand.slot(Layout.BRANCH_TARGET), Integer.BYTES);
    code.jumpThrough(Operand.indexed(Operand.NONE, RCX, 3, 0));
  }

  /** Leaves for an address that the code cache has no number for. */
  static void leaveFor(Assembler code, long pc) {
    for (int half = 0; half < 2; half++) {
      Operand slot = Operand.slot(Layout.BRANCH_TARGET + (long) half * Integer.BYTES);
      code.withOperand(STORE_CONSTANT, false, 0, slot, Integer.BYTES);
      code.put32((int) (pc >> (half * Integer.SIZE)));
    }
    leave(code, CacheExit.NOT_FOUND, 0);
  }

  static void leave(Assembler code, int reason, int number) {
    code.storeConstant(Operand.slot(Layout.LEAVE_CODE), CacheExit.code(reason, number));
    code.jump(LEAVE);
  }
}
