package dev.copal.instrument;

import static dev.copal.trace.model.Register.R10;
import static dev.copal.trace.model.Register.R11;
import static dev.copal.trace.model.Register.R8;
import static dev.copal.trace.model.Register.R9;
import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDI;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.model.Register.RSI;
import static dev.copal.trace.model.Register.RSP;
import static dev.copal.trace.replay.jit.RecipeRoutines.AND;
import static dev.copal.trace.replay.jit.RecipeRoutines.COMPARE;
import static dev.copal.trace.replay.jit.RecipeRoutines.MOVE_IF_ZERO;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHIFT_RIGHT;
import static dev.copal.trace.replay.jit.RecipeRoutines.shift;

import dev.copal.base.syscalls.Syscall;
import dev.copal.trace.replay.jit.Operand;
import java.util.List;
import java.util.stream.Stream;

/**
 * Code that only runs if the tracer dies, and puts a thread back on the program's own code. A
 * tracer that does not take its tracees with it keeps every stopped thread's registers so that the
 * thread either is there already or comes to some of this.
 */
public final class Rescue {
  /** The registers that a system call of ours may change, which {@link #callAndReturn} restores. */
  public static final List<Integer> CALL_REGISTERS =
      List.of(RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11);

  public static final int MOST_CALL_BYTES = 192;
  private static final int SIG_UNBLOCK = 1;
  private static final int SIG_SETMASK = 2;
  private static final List<Integer> ARGUMENTS = List.of(RDI, RSI, RDX, R10);

  private Rescue() {}

  /** For a thread whose leaving of the cache nobody saw. It goes on where it was heading. */
  static void emitAfterLeaving(Assembler code) {
    code.store(Operand.slot(Layout.spill(RSP)), RSP);
    code.loadAddress(RSP, Operand.slot(Layout.STACK_TOP));
    code.pushFlags();
    code.load(RAX, Operand.slot(Layout.LEAVE_CODE), Integer.BYTES);
    code.copyRegister(RCX, RAX);
    shift(code, SHIFT_RIGHT, RAX, CacheExit.REASON_BITS);
    code.multiply(RAX, RAX, Routines.STUB_BYTES);
    code.loadAddress(R11, Operand.slot(Layout.STUBS + Routines.STUB_PC_AT));
    code.load(RAX, Operand.indexed(R11, RAX, 0, 0));
    code.applyConstant(AND, false, RCX, (1 << CacheExit.REASON_BITS) - 1);
    code.applyConstant(COMPARE, false, RCX, CacheExit.NOT_FOUND);
    code.apply(MOVE_IF_ZERO, RAX, Operand.slot(Layout.BRANCH_TARGET));
    code.store(Operand.slot(Layout.NATIVE_PC), RAX);
    code.popFlags();
    code.load(RSP, Operand.slot(Layout.spill(RSP)));
    ARGUMENTS.forEach(register -> code.store(Operand.slot(Layout.spill(register)), register));
    changeMask(code, SIG_UNBLOCK, Layout.BLOCKED_BY_US);
    Stream.concat(ARGUMENTS.stream(), Stream.of(RAX, RCX, R11))
        .forEach(register -> code.load(register, Operand.slot(Layout.spill(register))));
    code.jumpThrough(Operand.slot(Layout.NATIVE_PC));
  }

  /**
   * A {@code syscall} instruction for a call of ours, with what takes a thread from there back to
   * how it was. It needs no other memory.
   *
   * @param values of the {@link #CALL_REGISTERS}
   */
  public static byte[] callAndReturn(long address, long[] values, long pc, long blockedSignals) {
    Assembler code = new Assembler();
    long data = address + MOST_CALL_BYTES - 2 * Long.BYTES;
    code.start(address);
    code.bytes(0x0f, 0x05);
    changeMask(code, SIG_SETMASK, data);
    for (int i = 0; i < values.length; i++) {
      code.move(CALL_REGISTERS.get(i), values[i]);
    }
    code.jumpThrough(Operand.slot(data + Long.BYTES));
    code.padTo(data);
    for (long word : new long[] {blockedSignals, pc}) {
      code.put32((int) word);
      code.put32((int) (word >> Integer.SIZE));
    }
    return code.toArray();
  }

  private static void changeMask(Assembler code, int how, long setAddress) {
    code.move(RAX, Syscall.RT_SIGPROCMASK);
    code.move(RDI, how);
    code.loadAddress(RSI, Operand.slot(setAddress));
    code.move(RDX, 0);
    code.move(R10, Long.BYTES);
    code.bytes(0x0f, 0x05);
  }
}
