package dev.copal.instrument;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RSP;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.ICRegister;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import java.util.ArrayList;
import java.util.List;

/**
 * The state of the emitters within one block: the code so far, its fault map, and the registers
 * that it borrows. A block borrows three of the registers that the guest's instructions in it do
 * not use: one for the log pointer, one for values and one for addresses. Each is spilled when it
 * is first wanted.
 */
final class EmitContext {
  static final int BORROWED = 3;

  /** Short-lived registers first, since a borrowed one comes back a few cycles late. */
  private static final int[] PREFERENCE = {11, 10, 9, 8, 15, 14, 13, 12, 7, 6, 1, 2, 3, 5, RAX};

  private static final int FS_PREFIX = 0x64;
  private static final int GS_PREFIX = 0x65;

  final Assembler code;
  final FaultMap faults;
  private final int[] borrowed = new int[BORROWED];
  private final List<Runnable> coldCode = new ArrayList<>();
  private int spilled;
  private int completed;

  /** {@code taken} has a bit for each register that cannot be borrowed. */
  EmitContext(Assembler code, FaultMap faults, int taken) {
    this.code = code;
    this.faults = faults;
    for (int i = 0, found = 0; found < BORROWED; i++) {
      if ((taken >>> PREFERENCE[i] & 1) == 0) {
        borrowed[found++] = PREFERENCE[i];
      }
    }
  }

  /** The same state, for another path through the code. */
  EmitContext fork() {
    EmitContext copy = new EmitContext(code, faults, 0);
    System.arraycopy(borrowed, 0, copy.borrowed, 0, BORROWED);
    copy.spilled = spilled;
    copy.completed = completed;
    return copy;
  }

  static boolean leavesEnough(int taken) {
    return Integer.bitCount(~(taken | 1 << RSP) & 0xffff) >= BORROWED;
  }

  void openRecord(int blockId) {
    code.load(borrow(0), Operand.slot(Layout.LOG_POINTER));
    code.storeConstant(log(0), blockId);
  }

  void closeRecord(int words) {
    code.loadAddress(borrowed[0], log(words));
    code.store(Operand.slot(Layout.LOG_POINTER), borrowed[0]);
  }

  /** Gives the borrowed registers back. */
  void release() {
    for (int register : borrowed) {
      if ((spilled >>> register & 1) != 0) {
        code.load(register, Operand.slot(Layout.spill(register)));
      }
    }
    spilled = 0;
    mark();
  }

  void startInstruction(int index) {
    completed = index;
    mark();
  }

  /** The current instruction has run, and what follows logs it. */
  void startLogging() {
    completed = ~completed;
    mark();
  }

  int mark() {
    return faults.mark(code.offset(), completed, spilled);
  }

  /** Puts off code that only a fault leads to, until {@link #emitColdCode}. */
  void later(Runnable emitter) {
    coldCode.add(emitter);
  }

  void emitColdCode() {
    coldCode.forEach(Runnable::run);
  }

  /** A word of the block's record. */
  Operand log(int word) {
    return Operand.at(borrowed[0], (long) word * Long.BYTES);
  }

  int value() {
    return borrow(1);
  }

  int address() {
    return borrow(2);
  }

  /** Spills a register that is about to be overwritten, so that a fault can undo that. */
  void keepForFault(int register) {
    code.store(Operand.slot(Layout.spill(register)), register);
    spilled |= 1 << register;
    mark();
  }

  /** Ends a {@link #keepForFault}. */
  void forget(int register) {
    spilled &= ~(1 << register);
    mark();
  }

  boolean isBorrowed(int register) {
    return register == borrowed[0] || register == borrowed[1] || register == borrowed[2];
  }

  void storeFlags(Operand word) {
    code.store(Operand.slot(Layout.spill(RSP)), RSP);
    code.loadAddress(RSP, word.plus(Long.BYTES));
    code.pushFlags();
    code.load(RSP, Operand.slot(Layout.spill(RSP)));
  }

  /** From here to {@link #restoreFlags} the flags and the stack are ours, and nothing may fault. */
  void saveFlags() {
    code.store(Operand.slot(Layout.spill(RSP)), RSP);
    code.loadAddress(RSP, Operand.slot(Layout.STACK_TOP));
    code.pushFlags();
  }

  void restoreFlags() {
    code.popFlags();
    code.load(RSP, Operand.slot(Layout.spill(RSP)));
  }

  /**
   * An operand that reaches a guest address and the bytes after it. Code to build it may be
   * emitted, which overwrites {@code scratch}. For a bit offset, as of {@code bt}, it overwrites
   * {@link #value} and {@link #address} too.
   */
  Operand operand(Address address, int scratch) {
    int base = address.base() == null ? Operand.NONE : address.base().number();
    boolean narrow = address.bits() != Long.SIZE;
    long displacement = address.displacement();
    int segment = segment(address);
    return switch (address.index()) {
      case Address.Scaled _ -> reachable(plain(address), scratch);
      case Address.LowByte i -> {
        lowByte(scratch, i.register().number());
        yield new Operand(base, scratch, 0, displacement, segment, narrow);
      }
      case Address.BitOffset i -> {
        bitWord(new Address(null, address.base(), i.scaled(), displacement, address.bits()), i);
        code.loadAddress(scratch, new Operand(value(), address(), 0, 0, 0, narrow));
        yield Operand.at(scratch, 0).in(segment);
      }
      case Address.Computed _ -> throw new IllegalArgumentException("a computed address");
      case null -> reachable(plain(address), scratch);
    };
  }

  /** The operand of an address whose displacement fits, and whose index is at most scaled. */
  static Operand plain(Address address) {
    Address.Scaled index = (Address.Scaled) address.index();
    return new Operand(
        address.base() == null ? Operand.NONE : address.base().number(),
        index == null ? Operand.NONE : index.register().number(),
        index == null ? 0 : index.shift(),
        address.displacement(),
        segment(address),
        address.bits() != Long.SIZE);
  }

  static int segment(Address address) {
    return address.segment() == null
        ? 0
        : address.segment().equals(Reg.FS_BASE) ? FS_PREFIX : GS_PREFIX;
  }

  void lowByte(int into, int from) {
    int lowByte = from < RSP ? Register.AL + from : Register.SPL + from - RSP;
    code.encode(
        Instruction.create(Code.MOVZX_R64_RM8, Assembler.iced(into), new ICRegister(lowByte)));
  }

  /** Copies bytes through {@link #value}, touching no others on either side. */
  void copy(Operand from, Operand to, int size) {
    for (int done = 0; done < size; ) {
      int piece = Math.min(Integer.highestOneBit(size - done), Long.BYTES);
      code.load(value(), from.plus(done), piece);
      code.store(to.plus(done), value(), piece);
      done += piece;
    }
  }

  /** Makes sure that a displacement, and any offset into the access, fits in 32 bits. */
  private Operand reachable(Operand operand, int scratch) {
    long displacement = operand.displacement();
    long beyond = displacement + Statement.LARGEST_ACCESS;
    if (operand.narrow() || (displacement == (int) displacement && beyond == (int) beyond)) {
      return operand;
    }
    code.move(scratch, displacement);
    if (operand.base() != Operand.NONE) {
      code.loadAddress(scratch, Operand.indexed(operand.base(), scratch, 0, 0));
    }
    return new Operand(scratch, operand.index(), operand.shift(), 0, operand.segment(), false);
  }

  /** Leaves the operand's address in {@link #value} and the word's offset in {@link #address}. */
  private void bitWord(Address operand, Address.BitOffset offset) {
    int word = address();
    code.loadAddress(value(), operand(operand, value()));
    code.loadAddress(word, Operand.at(offset.register().number(), 0));
    saveFlags();
    int unused = Long.SIZE - offset.bits();
    code.encode(Instruction.create(Code.SHL_RM64_IMM8, Assembler.iced(word), unused));
    code.encode(Instruction.create(Code.SAR_RM64_IMM8, Assembler.iced(word), unused + 3));
    code.encode(Instruction.create(Code.AND_RM64_IMM8, Assembler.iced(word), -offset.bits() / 8));
    restoreFlags();
  }

  private int borrow(int role) {
    int register = borrowed[role];
    if ((spilled >>> register & 1) == 0) {
      keepForFault(register);
    }
    return register;
  }
}
