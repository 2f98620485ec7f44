package dev.copal.diagnosis.shadow;

import dev.copal.program.origin.RegisterSlots;
import dev.copal.trace.model.Flags;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.x86.flow.DecodedInstruction;
import dev.copal.x86.flow.Location;
import dev.copal.x86.flow.MachineState;
import dev.copal.x86.flow.UndefinedBits;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Reg;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The undefined bits in the results of one opaque instruction. Its steps leave them all defined; if
 * an input was not, {@link UndefinedBits} then says which are not.
 */
final class OpaqueShadow {
  /** Registers, and the one place in memory that the instruction loaded. */
  private final class State implements MachineState {
    final long[] words;
    final long[] loaded = new long[RecipeStep.LARGEST_ACCESS / Long.BYTES];

    State(long[] words) {
      this.words = words;
    }

    @Override
    public long lane(Reg register, int lane) {
      return words[RegisterSlots.of(register) + lane];
    }

    @Override
    public byte[] read(long address, int size) {
      byte[] bytes = new byte[size];
      for (int i = 0; i < size; i++) {
        long offset = address + i - loadAddress;
        bytes[i] =
            offset < 0 || offset >= loadSize
                ? 0
                : (byte) (loaded[(int) offset / Long.BYTES] >>> (offset * Byte.SIZE));
      }
      return bytes;
    }
  }

  private final long[] slots;
  private final ShadowRegisters registers;
  private final State before = new State(new long[Register.SLOTS]);
  private final State undefined = new State(new long[Register.SLOTS]);
  private final BitSet results = new BitSet();
  private @Nullable DecodedInstruction instruction;
  private @Nullable Birth birth;
  private long loadAddress;
  private int loadSize;
  private long storeAddress;
  private int storeSize;

  OpaqueShadow(long[] slots, ShadowRegisters registers) {
    this.slots = slots;
    this.registers = registers;
  }

  void start(@Nullable DecodedInstruction decoded) {
    instruction =
        decoded == null || !decoded.lifted().control().equals(Control.NEXT) ? null : decoded;
    birth = null;
    loadSize = 0;
    storeSize = 0;
    results.clear();
    System.arraycopy(slots, 0, before.words, 0, Register.SLOTS);
    System.arraycopy(registers.undefined, 0, undefined.words, 0, Register.SLOTS);
    for (Reg input : decoded == null ? List.<Reg>of() : decoded.lifted().inputs()) {
      for (int lane = 0; lane < input.lanes(); lane++) {
        noteInput(RegisterSlots.of(input) + lane);
      }
    }
  }

  /** Hears of each step once it has run. */
  void passed(long step, long address) {
    int target = RecipeStep.target(step);
    int kind = RecipeStep.kind(step);
    if (kind == RecipeStep.LOAD && loadSize == 0) {
      loadAddress = address;
      loadSize = RecipeStep.size(step);
      System.arraycopy(slots, target, before.loaded, 0, RecipeStep.lanes(step));
      System.arraycopy(registers.undefined, target, undefined.loaded, 0, RecipeStep.lanes(step));
      for (int lane = 0; lane < RecipeStep.lanes(step); lane++) {
        noteInput(target + lane);
      }
    } else if (kind == RecipeStep.STORE && storeSize == 0) {
      storeAddress = address;
      storeSize = RecipeStep.size(step);
    } else if ((kind == RecipeStep.OBSERVE || target == Register.RFLAGS)
        && ShadowRegisters.bitOf(target) != 0) {
      results.set(target);
    }
  }

  void finish(ShadowMemory memory) {
    if (instruction == null || birth == null) {
      return;
    }
    var rules = new UndefinedBits(instruction, before, new State(slots), undefined);
    for (int slot = results.nextSetBit(0); slot >= 0; slot = results.nextSetBit(slot + 1)) {
      var first =
          new Location(
              RegisterSlots.registerAt(slot),
              (long) (slot - Register.at(slot).slot()) * Long.BYTES);
      registers.setUndefined(
          slot,
          slot != Register.RFLAGS
              ? word(rules, first, Long.BYTES)
              : rules.inFlags() ? Flags.ARITHMETIC : 0,
          birth);
    }
    for (int done = 0; done < storeSize; done += Long.BYTES) {
      int size = Math.min(Long.BYTES, storeSize - done);
      memory.markUndefined(
          storeAddress + done,
          size,
          word(rules, Location.memory(storeAddress + done), size),
          birth);
    }
  }

  private void noteInput(int slot) {
    birth = birth != null ? birth : registers.birthOf(slot, -1);
  }

  private static long word(UndefinedBits rules, Location first, int size) {
    long bits = 0;
    for (int i = 0; i < size; i++) {
      bits |= (long) rules.of(first.plus(i)) << (i * Byte.SIZE);
    }
    return bits;
  }
}
