package dev.copal.x86;

import com.github.icedland.iced.x86.CodeSize;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.RflagsBits;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.UsedMemory;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds the IR of one instruction. It gives the operands as IR values, and collects the statements
 * that the lifters add.
 */
final class IrBuilder {
  static final long CARRY = 1;
  static final long ADJUST = 1 << 4;
  static final long OVERFLOW = 1 << 11;

  /** Pairs of iced's bit and the CPU's. */
  private static final int[] FLAG_BITS = {
    RflagsBits.CF,
    0,
    RflagsBits.PF,
    2,
    RflagsBits.AF,
    4,
    RflagsBits.ZF,
    6,
    RflagsBits.SF,
    7,
    RflagsBits.DF,
    10,
    RflagsBits.OF,
    11,
    RflagsBits.AC,
    18
  };

  final Instruction instruction;
  final InstructionInfo info;

  /** How many lanes the host's vector registers have. */
  final int vectorLanes;

  final List<Statement> statements = new ArrayList<>(4);
  private int temporaries;

  IrBuilder(Instruction instruction, InstructionInfo info, int vectorLanes) {
    this.instruction = instruction;
    this.info = info;
    this.vectorLanes = vectorLanes;
  }

  void add(Statement statement) {
    statements.add(statement);
  }

  Value let(Value value) {
    Value.Temporary temporary = new Value.Temporary(temporaries++);
    add(new Statement.Let(temporary, value));
    return temporary;
  }

  List<Value> load(Address address, int size, @Nullable Reg landsIn) {
    List<Value.Temporary> lanes = new ArrayList<>(1);
    for (int done = 0; done < size; done += Long.BYTES) {
      lanes.add(new Value.Temporary(temporaries++));
    }
    add(new Statement.Load(lanes, address, size, landsIn));
    return List.copyOf(lanes);
  }

  void store(Address address, int size, Value value) {
    add(new Statement.Store(address, size, List.of(value)));
  }

  /** An access whose value no statement needs or knows, in as many pieces as its size takes. */
  void opaqueAccess(boolean write, Address address, int size) {
    for (int done = 0; done < size; done += Statement.LARGEST_ACCESS) {
      int piece = Math.min(size - done, Statement.LARGEST_ACCESS);
      add(
          write
              ? new Statement.Store(address.plus(done), piece, List.of())
              : new Statement.Load(List.of(), address.plus(done), piece, null));
    }
  }

  void put(Reg register, Value value) {
    add(new Statement.Put(register, List.of(value), Statement.Certainty.WRITTEN));
  }

  /** Writes a register's low lanes with what the CPU left there, and zeros up to {@code lanes}. */
  void putResult(Reg register, int resultLanes, int lanes, Statement.Certainty certainty) {
    List<Value> values = new ArrayList<>(lanes);
    for (int lane = 0; lane < lanes; lane++) {
      values.add(lane < resultLanes ? new Value.Result(register, lane) : Value.Constant.ZERO);
    }
    add(new Statement.Put(register, values, certainty));
  }

  void flagsFromCpu(long mask) {
    if (mask != 0) {
      add(new Statement.MergeFlags(new Value.Result(Reg.FLAGS, 0), mask));
    }
  }

  /** Every flag that the instruction may change, the undefined ones included. */
  void modifiedFlagsFromCpu() {
    // iced-x86 has no flags for a rotation through the carry that comes full circle.
    int mnemonic = instruction.getMnemonic();
    long mask = mnemonic == Mnemonic.RCL || mnemonic == Mnemonic.RCR ? CARRY | OVERFLOW : 0;
    for (int i = 0; i < FLAG_BITS.length; i += 2) {
      if ((instruction.getRflagsModified() & FLAG_BITS[i]) != 0) {
        mask |= 1L << FLAG_BITS[i + 1];
      }
    }
    flagsFromCpu(mask);
  }

  boolean isMemory(int operand) {
    return instruction.getOpKind(operand) == OpKind.MEMORY;
  }

  boolean isRegister(int operand) {
    return instruction.getOpKind(operand) == OpKind.REGISTER;
  }

  /** The full register that an operand is part of. */
  Reg register(int operand) {
    return general(instruction.getOpRegister(operand));
  }

  int memorySize() {
    return MemorySize.getSize(instruction.getMemorySize());
  }

  /** The width of a register or memory operand. */
  int bits(int operand) {
    return Byte.SIZE
        * (isMemory(operand) ? memorySize() : Register.getSize(instruction.getOpRegister(operand)));
  }

  /** An integer operand. Above its width, the value's bits mean nothing. */
  Value read(int operand) {
    return read(operand, null);
  }

  private Value read(int operand, @Nullable Reg landsIn) {
    if (isMemory(operand)) {
      return load(memory(), memorySize(), landsIn).getFirst();
    }
    if (!isRegister(operand)) {
      return new Value.Constant(instruction.getImmediate(operand));
    }
    Value whole = register(operand).value();
    return OperandInfo.isHighByte(instruction.getOpRegister(operand))
        ? whole.apply(Value.Operator.SHIFT_RIGHT, Byte.SIZE)
        : whole;
  }

  /** Reads an operand that the instruction copies into another. */
  Value readInto(int operand, int destination) {
    boolean lands =
        isRegister(destination) && !OperandInfo.isHighByte(instruction.getOpRegister(destination));
    return read(operand, lands ? register(destination) : null);
  }

  void write(int operand, Value value) {
    if (isMemory(operand)) {
      store(memory(), memorySize(), value);
    } else {
      int shift = OperandInfo.isHighByte(instruction.getOpRegister(operand)) ? Byte.SIZE : 0;
      put(register(operand), resized(register(operand), value, bits(operand), shift));
    }
  }

  /** What a register holds after a write of some width. */
  Value resized(Reg register, Value value, int bits, int shift) {
    if (bits < Integer.SIZE) {
      return new Value.Merge(register.value(), value, shift, ((1L << bits) - 1) << shift);
    }
    return fits(value, bits) ? value : value.truncate(bits);
  }

  private boolean fits(Value value, int bits) {
    return (value instanceof Value.Truncate narrow && narrow.bits() <= bits)
        || (!statements.isEmpty()
            && statements.getLast() instanceof Statement.Load load
            && load.size() * Byte.SIZE <= bits
            && value instanceof Value.Temporary temporary
            && load.into().contains(temporary));
  }

  /** The explicit memory operand. A vector index is left out. */
  Address memory() {
    if (instruction.isIPRelativeMemoryOperand()) {
      long address = instruction.ipRelativeMemoryAddress();
      return new Address(segment(instruction.getMemorySegment()), null, null, address, Long.SIZE);
    }
    int base = instruction.getMemoryBase();
    int index = instruction.getMemoryIndex();
    boolean narrow =
        Register.isGPR32(base)
            || Register.isGPR32(index)
            || instruction.getMemoryDisplSize() == Integer.BYTES;
    return address(
        instruction.getMemorySegment(),
        base,
        index,
        instruction.getMemoryIndexScale(),
        instruction.getMemoryDisplacement64(),
        narrow);
  }

  static Address address(UsedMemory used) {
    return address(
        used.getSegment(),
        used.getBase(),
        used.getIndex(),
        used.getScale(),
        used.getDisplacement(),
        used.getAddressSize() == CodeSize.CODE32);
  }

  private static Address address(
      int segment, int base, int index, int scale, long displacement, boolean narrow) {
    Address.Index term = null;
    if (index == Register.AL) {
      term = new Address.LowByte(Reg.RAX);
    } else if (Register.isGPR(index)) {
      term = new Address.Scaled(general(index), Integer.numberOfTrailingZeros(scale));
    }
    return new Address(
        segment(segment),
        Register.isGPR(base) ? general(base) : null,
        term,
        narrow ? (int) displacement : displacement,
        narrow ? Integer.SIZE : Long.SIZE);
  }

  /** The register that holds a segment's base, for the two segments that have one. */
  static @Nullable Reg segment(int register) {
    return register == Register.FS ? Reg.FS_BASE : register == Register.GS ? Reg.GS_BASE : null;
  }

  static Reg general(int register) {
    return Reg.general(Register.getFullRegister(register) - Register.RAX);
  }

  static Reg vector(int register) {
    return Reg.vector(Register.getNumber(register));
  }
}
