package dev.copal.program.origin;

import static com.github.icedland.iced.x86.Register.AH;
import static com.github.icedland.iced.x86.Register.BH;
import static com.github.icedland.iced.x86.Register.FS;
import static com.github.icedland.iced.x86.Register.GS;
import static com.github.icedland.iced.x86.Register.RAX;
import static com.github.icedland.iced.x86.Register.getFullRegister;
import static com.github.icedland.iced.x86.Register.getNumber;
import static com.github.icedland.iced.x86.Register.getSize;
import static com.github.icedland.iced.x86.Register.isGPR;
import static com.github.icedland.iced.x86.Register.isK;
import static com.github.icedland.iced.x86.Register.isMM;
import static com.github.icedland.iced.x86.Register.isST;
import static com.github.icedland.iced.x86.Register.isVectorRegister;

import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedMemory;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An instruction at one time: where its operands lie, and what they hold. Values are read lazily.
 */
final class Execution {
  /** By name and then by pattern, since these are asked for every byte. */
  private static final Map<String, Map<String, Boolean>> MATCHES = new ConcurrentHashMap<>();

  final Instruction instruction;
  final Decoded.One decoded;

  /** The mnemonic, without the V of a VEX or EVEX form. */
  final String name;

  private final Recording recording;
  private final GuestThread thread;
  private final long time;
  private final @Nullable Place[] operands;
  private @Nullable ThreadState before;
  private @Nullable ThreadState after;

  Execution(Recording recording, Decoded.One decoded, GuestThread thread, long time) {
    this.recording = recording;
    this.decoded = decoded;
    this.thread = thread;
    this.time = time;
    instruction = decoded.instruction();
    String mnemonic = decoded.mnemonic();
    name = !isLegacy() && mnemonic.startsWith("V") ? mnemonic.substring(1) : mnemonic;
    operands = new Place[instruction.getOpCount()];
  }

  /** Whether its name matches a pattern. */
  boolean is(String pattern) {
    return MATCHES
        .computeIfAbsent(name, _ -> new ConcurrentHashMap<>())
        .computeIfAbsent(pattern, name::matches);
  }

  boolean isLegacy() {
    return instruction.getEncoding() == EncodingKind.LEGACY;
  }

  int count() {
    return operands.length;
  }

  boolean isRegister(int operand) {
    return operand < count() && instruction.getOpKind(operand) == OpKind.REGISTER;
  }

  boolean isMemory(int operand) {
    return operand < count() && instruction.getOpKind(operand) >= OpKind.MEMORY_SEG_SI;
  }

  boolean isImmediate(int operand) {
    return operand < count() && !isRegister(operand) && !isMemory(operand);
  }

  boolean sameRegister(int one, int other) {
    return isRegister(one)
        && isRegister(other)
        && instruction.getOpRegister(one) == instruction.getOpRegister(other);
  }

  /** Whether the trace has the operand: not an immediate, nor a segment or control register. */
  boolean hasPlace(int operand) {
    return isMemory(operand)
        || (isRegister(operand) && register(instruction.getOpRegister(operand)) != null);
  }

  int size(int operand) {
    return isMemory(operand)
        ? MemorySize.getSize(instruction.getMemorySize())
        : getSize(instruction.getOpRegister(operand));
  }

  /** Of a string instruction, one element. */
  int size(UsedMemory used) {
    // iced-x86 keeps this in a signed byte, which the broadcast sizes overflow.
    int size = MemorySize.getSize(used.getMemorySize() & 0xff);
    return size > 0 ? size : MemorySize.getSize(instruction.getMemorySize());
  }

  Place place(int operand) {
    Place place = operands[operand];
    if (place == null) {
      place =
          isMemory(operand)
              ? memory(address(operand, 0)).place(size(operand))
              : Objects.requireNonNull(register(instruction.getOpRegister(operand)));
      operands[operand] = place;
    }
    return place;
  }

  /** A byte of an operand. One element that is broadcast from memory repeats. */
  Cell cell(int operand, int index) {
    return Cell.first(place(operand)).plus(index % size(operand));
  }

  Source copy(int operand, int index) {
    if (isImmediate(operand)) {
      return Source.CONSTANT;
    }
    if (isRegister(operand)
        && isMM(instruction.getOpRegister(operand))
        && X87Moves.topOf(before()) != 0) {
      return Source.unknown("an MMX register was read while the x87 stack was in use");
    }
    return hasPlace(operand) ? new Source.Copy(cell(operand, index)) : Source.COMPUTED;
  }

  /** Which byte of an operand a cell is, or -1. */
  int indexIn(int operand, Cell cell) {
    return hasPlace(operand) && isMemory(operand) == cell.inMemory()
        ? cell.indexIn(place(operand))
        : -1;
  }

  /** The last operand, as an unsigned byte. */
  int immediate() {
    return Byte.toUnsignedInt(instruction.getImmediate8());
  }

  /** A byte of an operand, unsigned, just before the instruction. */
  int byteOf(int operand, int index) {
    if (isImmediate(operand)) {
      return (int) (instruction.getImmediate(operand) >> (index * Byte.SIZE)) & 0xff;
    }
    Cell cell = cell(operand, index);
    return Byte.toUnsignedInt(
        cell.inMemory() ? (byte) read(cell.position(), 1).value() : Bytes.in(before(), cell));
  }

  MemoryBytes read(long address, int size) {
    return recording.memory().read(thread.space(), address, size, time);
  }

  MemoryBytes readAfterwards(long address, int size) {
    return recording.memory().read(thread.space(), address, size, time + 1);
  }

  Cell memory(long address) {
    return Cell.ofMemory(thread.space(), address);
  }

  Cell slot(int slot) {
    return Cell.ofSlot(thread.tid(), slot);
  }

  long valueOf(int slot) {
    return before().slots()[slot];
  }

  /** The bits that enable the elements of an EVEX instruction. */
  long mask() {
    return instruction.hasOpMask() ? valueOf(Register.K0 + getNumber(instruction.getOpMask())) : -1;
  }

  /** The address of a memory operand, or of one element of a gather or scatter. */
  long address(int operand, int element) {
    return Objects.requireNonNull(
        instruction.getVirtualAddress(operand, element, this::addressTerm));
  }

  long address(UsedMemory used) {
    return Objects.requireNonNull(used.getVirtualAddress(0, this::addressTerm));
  }

  ThreadState before() {
    before = before != null ? before : stateAt(time);
    return before;
  }

  ThreadState after() {
    after = after != null ? after : stateAt(time + 1);
    return after;
  }

  /** Where one of iced's registers lies. An MMX register is the x87 register of its number. */
  Place.@Nullable InRegister register(int register) {
    int slot;
    if (isGPR(register)) {
      slot = getFullRegister(register) - RAX;
    } else if (isVectorRegister(register)) {
      slot = Register.ZMM0 + getNumber(register) * Register.ZMM_SLOTS;
    } else if (isK(register)) {
      slot = Register.K0 + getNumber(register);
    } else if (isST(register) || isMM(register)) {
      slot = Register.ST0 + getNumber(register) * Register.ST_SLOTS;
    } else {
      return null;
    }
    int firstByte = register >= AH && register <= BH ? 1 : 0;
    return new Place.InRegister(thread.tid(), Register.at(slot), firstByte, getSize(register));
  }

  static boolean reads(int access) {
    return access == OpAccess.READ
        || access == OpAccess.COND_READ
        || access == OpAccess.READ_WRITE
        || access == OpAccess.READ_COND_WRITE;
  }

  static boolean writes(int access) {
    return access == OpAccess.WRITE
        || access == OpAccess.COND_WRITE
        || access == OpAccess.READ_WRITE
        || access == OpAccess.READ_COND_WRITE;
  }

  private Long addressTerm(int register, int element, int elementSize) {
    Place.InRegister place = register(register);
    if (place == null) {
      return register == FS
          ? valueOf(Register.FS_BASE)
          : register == GS ? valueOf(Register.GS_BASE) : 0;
    }
    if (isVectorRegister(register)) {
      place =
          new Place.InRegister(place.tid(), place.register(), element * elementSize, elementSize);
      long index = Bytes.littleEndian(Bytes.in(before(), place));
      return elementSize == Integer.BYTES ? (int) index : index;
    }
    return Bytes.littleEndian(Bytes.in(before(), place));
  }

  private ThreadState stateAt(long when) {
    return Objects.requireNonNull(recording.registers().of(thread.tid(), when));
  }
}
