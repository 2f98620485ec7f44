package dev.copal.trace.replay.jit;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.model.Register.RSP;

import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Marks;
import dev.copal.trace.replay.Surprises;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Collections;
import java.util.List;

/**
 * The code that compiled recipes share, and the registers that they all keep. Each piece of
 * executable memory starts with a copy, so that it is near enough to call.
 */
public final class RecipeRoutines {
  static final int SLOTS = Register.RBX;
  static final int SITES = Register.RBP;
  static final int ACCESS = Register.RSI;
  static final int SHADOW = Register.RDI;

  /** The first entry of the surprises. */
  private static final int ENTRY = Register.R9;

  /** The part of a row's first word that says which run made it. */
  static final int ORIGIN = Register.R10;

  private static final int RUN = Register.R11;
  private static final int RUNS = 12;
  private static final int RUN_TICKS = 13;
  private static final int LINKS = 14;
  static final int REGISTER_WRITE = 15;

  /** Opcodes of {@code OP register, operand}. */
  public static final int ADD = 0x03;

  public static final int OR = 0x0b;
  public static final int AND = 0x23;
  public static final int SUBTRACT = 0x2b;
  public static final int XOR = 0x33;
  public static final int COMPARE = 0x3b;
  public static final int TEST = 0x85;
  public static final int MOVE_IF_ZERO = 0x0f44;
  public static final int MOVE_IF_NOT_ZERO = 0x0f45;

  /** Extensions of the shift opcodes. */
  public static final int SHIFT_LEFT = 4;

  public static final int SHIFT_RIGHT = 5;
  public static final int SHIFT_RIGHT_SIGNED = 7;

  public static final int ABOVE_OR_EQUAL = 3;

  /** Puts the general registers' slots within a one-byte displacement. */
  private static final int SLOT_BIAS = 128;

  private static final List<Integer> CALLEE_SAVED =
      List.of(SLOTS, SITES, RUNS, RUN_TICKS, LINKS, REGISTER_WRITE);
  private static final List<Integer> ARGUMENTS =
      List.of(Register.RSI, RDX, RCX, Register.R8, Register.R9);

  /** A register that points into an array, the variable with its index, and the array. */
  private record Cursor(int register, int index, int array) {}

  private static final List<Cursor> CURSORS =
      List.of(
          new Cursor(ACCESS, CompiledRuns.ACCESSES_USED, CompiledRuns.ACCESSES),
          new Cursor(
              REGISTER_WRITE, CompiledRuns.REGISTER_WRITES_USED, CompiledRuns.REGISTER_WRITES));

  final ExecutableMemory memory;

  /** Jump here to return to Java. */
  final long exit;

  /** Call this when a run is over: it leaves in rax where to jump next. */
  final long nextRun;

  /** What Java calls. */
  final long entrance;

  /** {@link Surprises#decode} for a miss: the site is in rcx, and the value comes in rdx. */
  final long takeSurprise;

  RecipeRoutines(CodeBuffer code, ExecutableMemory memory) {
    this.memory = memory;
    code.start(memory.next());
    exit = code.address();
    exit(code);
    nextRun = code.address();
    long startRun = nextRun(code, exit);
    entrance = code.address();
    enter(code, startRun);

    takeSurprise = code.address();
    takeSurprise(code);
    memory.append(code.toArray());
  }

  public static Operand slot(int index) {
    return Operand.at(SLOTS, (long) index * Long.BYTES - SLOT_BIAS);
  }

  public static void shift(CodeBuffer code, int direction, int register, int count) {
    if (count != 0) {
      code.withRegisters(0xc1, true, direction, register);
      code.put(count);
    }
  }

  /**
   * Calls an address with the slots and so many more arrays. The call is critical, so that those
   * stay where they are, and must take no more than microseconds.
   */
  @SuppressWarnings("restricted")
  public static MethodHandle caller(int arrays) {
    return Linker.nativeLinker()
        .downcallHandle(
            FunctionDescriptor.ofVoid(
                Collections.nCopies(1 + arrays, ValueLayout.ADDRESS).toArray(MemoryLayout[]::new)),
            Linker.Option.critical(true));
  }

  /** Puts the arrays that follow the first in a call from Java into the slots from one on. */
  public static void takeArrays(CodeBuffer code, int firstSlot, int count) {
    CALLEE_SAVED.forEach(code::push);
    code.loadAddress(SLOTS, Operand.at(Register.RDI, SLOT_BIAS));
    for (int i = 0; i < count; i++) {
      if (i >= ARGUMENTS.size()) {
        long onStack = CALLEE_SAVED.size() + 1L + i - ARGUMENTS.size();
        code.load(RAX, Operand.at(RSP, onStack * Long.BYTES));
      }
      code.store(slot(firstSlot + i), i < ARGUMENTS.size() ? ARGUMENTS.get(i) : RAX);
    }
  }

  /** Ends a call that began with {@link #takeArrays}. */
  public static void returnToJava(CodeBuffer code) {
    CALLEE_SAVED.reversed().forEach(code::pop);
    code.returnToCaller();
  }

  private static void enter(CodeBuffer code, long startRun) {
    takeArrays(code, CompiledRuns.SITES, CompiledRuns.ARRAYS);
    for (Cursor cursor : CURSORS) {
      code.load(cursor.register(), slot(cursor.index()));
      shift(code, SHIFT_LEFT, cursor.register(), 3);
      code.withOperand(ADD, true, cursor.register(), slot(cursor.array()), 0);
    }
    setLimit(code, CompiledRuns.ACCESSES_LIMIT, CompiledRuns.ACCESSES);
    setLimit(code, CompiledRuns.REGISTER_WRITES_LIMIT, CompiledRuns.REGISTER_WRITES);
    code.load(SHADOW, slot(CompiledRuns.SHADOW));
    code.load(ENTRY, slot(CompiledRuns.ENTRIES));
    code.load(RUN, slot(CompiledRuns.RUN));
    code.load(RUNS, slot(CompiledRuns.RUNS));
    code.load(RUN_TICKS, slot(CompiledRuns.RUN_TICKS));
    code.load(LINKS, slot(CompiledRuns.LINKS));
    code.call(startRun);
    code.load(RCX, slot(CompiledRuns.START));
    code.withRegisters(TEST, true, RCX, RCX);
    code.withRegisters(MOVE_IF_NOT_ZERO, true, RAX, RCX);
    code.jumpToRegister(RAX);
  }

  private static void setLimit(CodeBuffer code, int limit, int array) {
    code.load(RAX, slot(array));
    code.loadAddress(RAX, Operand.at(RAX, (long) Effects.BATCH_WORDS * Long.BYTES));
    code.store(slot(limit), RAX);
  }

  private static void exit(CodeBuffer code) {
    for (Cursor cursor : CURSORS) {
      code.withOperand(SUBTRACT, true, cursor.register(), slot(cursor.array()), 0);
      shift(code, SHIFT_RIGHT, cursor.register(), 3);
      code.store(slot(cursor.index()), cursor.register());
    }
    code.store(slot(CompiledRuns.RUN), RUN);
    returnToJava(code);
  }

  /** Returns where its second half starts, which sets up the run that {@link #RUN} names. */
  private static long nextRun(CodeBuffer code, long exit) {
    code.loadAddress(RUN, Operand.at(RUN, 1));
    long mayGoOn = code.address();
    code.withOperand(COMPARE, true, RUN, slot(CompiledRuns.END_RUN), 0);
    int over = code.jumpLaterIf(ABOVE_OR_EQUAL);
    code.withOperand(COMPARE, true, ACCESS, slot(CompiledRuns.ACCESSES_LIMIT), 0);
    int accessesFull = code.jumpLaterIf(CodeBuffer.ABOVE);
    code.withOperand(COMPARE, true, REGISTER_WRITE, slot(CompiledRuns.REGISTER_WRITES_LIMIT), 0);
    int registersFull = code.jumpLaterIf(CodeBuffer.ABOVE);
    long startRun = code.address();
    code.load(RAX, Operand.indexed(RUNS, RUN, 2, 0), Integer.BYTES);
    code.load(ORIGIN, Operand.indexed(RUN_TICKS, RUN, 2, 0), Integer.BYTES);
    shift(code, SHIFT_LEFT, ORIGIN, Effects.TICK_AT - Effects.BLOCK_AT);
    code.withRegisters(OR, true, ORIGIN, RAX);
    shift(code, SHIFT_LEFT, ORIGIN, Effects.BLOCK_AT);
    code.withRegisters(ADD, false, RAX, RAX);
    code.load(RCX, Operand.indexed(LINKS, RAX, 3, Long.BYTES));
    code.load(SITES, slot(CompiledRuns.SITES));
    code.loadAddress(SITES, Operand.indexed(SITES, RCX, 3, 0));
    code.load(RAX, Operand.indexed(LINKS, RAX, 3, 0));
    code.returnToCaller();
    code.land(over);
    code.load(RAX, slot(CompiledRuns.NEXT_MARK));
    code.withOperand(COMPARE, true, RAX, slot(CompiledRuns.LAST_MARK), 0);
    int noMoreMarks = code.jumpLaterIf(ABOVE_OR_EQUAL);
    noteMark(code);
    code.jump(mayGoOn);
    List.of(noMoreMarks, accessesFull, registersFull).forEach(code::land);
    code.move(RAX, exit);
    code.returnToCaller();
    return startRun;
  }

  /** {@link Marks#note} for the mark whose index is in rax. The one after it becomes the end. */
  private static void noteMark(CodeBuffer code) {
    code.loadAddress(RCX, Operand.at(RAX, Marks.WORDS));
    code.store(slot(CompiledRuns.NEXT_MARK), RCX);
    code.load(RCX, slot(CompiledRuns.MARKS));
    code.loadAddress(RAX, Operand.indexed(RCX, RAX, 3, 0));
    // In an empty batch this reads the array's own header, and the value is not used.
    code.load(RCX, Operand.at(ACCESS, -Long.BYTES));
    code.store(Operand.at(RAX, (long) Marks.LAST_VALUE * Long.BYTES), RCX);
    for (int register = 0; register < Marks.REGISTERS; register++) {
      code.load(RCX, slot(register));
      code.store(Operand.at(RAX, (long) (Marks.FIRST_REGISTER + register) * Long.BYTES), RCX);
    }
    code.load(RCX, Operand.at(RAX, (long) Marks.WORDS * Long.BYTES));
    code.store(slot(CompiledRuns.END_RUN), RCX);
  }

  private static void takeSurprise(CodeBuffer code) {
    code.push(RAX);
    code.load(RAX, Operand.at(RCX, Integer.BYTES), Integer.BYTES);
    code.loadAddress(RAX, Operand.at(RAX, Surprises.WORDS));
    code.store(Operand.at(RCX, Integer.BYTES), RAX, Integer.BYTES);
    code.load(RDX, Operand.indexed(ENTRY, RAX, 3, 0));
    code.store(Operand.at(RCX, 0), RDX, Integer.BYTES);
    code.load(RDX, Operand.indexed(ENTRY, RAX, 3, -Long.BYTES));
    code.withOperand(ADD, true, RDX, Operand.at(RCX, Long.BYTES), 0);
    code.pop(RAX);
    code.returnToCaller();
  }
}
