package dev.copal.dbt.context;

import static dev.copal.dbt.context.RegisterReader.LOW_VECTORS;

import dev.copal.dbt.linux.HostCpu;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;

/** Gives a stopped thread the registers of a trace: the inverse of a {@link RegisterReader}. */
public final class RegisterWriter {
  private static final int X87_POINTERS_END = XsaveArea.MXCSR_AT;

  private final Ptrace ptrace;
  private final HostCpu cpu;

  public RegisterWriter(Ptrace ptrace, HostCpu cpu) {
    this.ptrace = ptrace;
    this.cpu = cpu;
  }

  /** Sets what {@link RegisterReader#general} gives. */
  public static void setGeneral(Registers registers, long[] slots) {
    for (int number = 0; number < RegisterReader.GENERAL_REGISTERS; number++) {
      registers.set(number, slots[number]);
    }
    registers.setFlags(slots[Register.RFLAGS]);
    registers.setBases(slots[Register.FS_BASE], slots[Register.GS_BASE]);
  }

  /** Sets all the others. False if this CPU cannot have those values. */
  public boolean setExtended(int tid, long[] slots) {
    return ptrace.editExtendedState(tid, area -> fill(area, slots));
  }

  private void fill(ByteBuffer area, long[] slots) {
    area.put(0, new byte[X87_POINTERS_END]);
    area.putShort(0, (short) slots[Register.FCW]);
    area.putShort(RegisterReader.STATUS_AT, (short) slots[Register.FSW]);
    area.put(RegisterReader.TAGS_AT, (byte) slots[Register.FTW]);
    area.putInt(XsaveArea.MXCSR_AT, (int) slots[Register.MXCSR]);
    copy(slots, Register.ST0, Register.ST_SLOTS, 8, Register.ST_SLOTS, area, XsaveArea.X87_AT);
    copy(slots, Register.ZMM0, Register.ZMM_SLOTS, LOW_VECTORS, 2, area, XsaveArea.XMM_AT);
    int high = Register.ZMM0 + LOW_VECTORS * Register.ZMM_SLOTS;
    long inUse =
        1L << HostCpu.X87
            | 1L << HostCpu.SSE
            | component(area, HostCpu.AVX, slots, Register.ZMM0 + 2, 2)
            | component(area, HostCpu.ZMM_UPPER_HALVES, slots, Register.ZMM0 + 4, 4)
            | component(area, HostCpu.HIGH_ZMM, slots, high, Register.ZMM_SLOTS)
            | component(area, HostCpu.MASKS, slots, Register.K0, 1);
    // Components after these, such as the protection keys, stay as they are.
    long others = area.getLong(XsaveArea.HEADER_AT) & (-1L << (HostCpu.HIGH_ZMM + 1));
    area.putLong(XsaveArea.HEADER_AT, others | inUse);
  }

  /** Returns the component's bit, unless it is all zeros, as it is in its initial state. */
  private long component(ByteBuffer area, int number, long[] slots, int first, int lanes) {
    if ((cpu.enabledComponents() >>> number & 1) == 0) {
      return 0;
    }
    boolean masks = number == HostCpu.MASKS;
    int offset = cpu.component(number).offset();
    int stride = masks ? 1 : Register.ZMM_SLOTS;
    return copy(slots, first, stride, masks ? 8 : LOW_VECTORS, lanes, area, offset) == 0
        ? 0
        : 1L << number;
  }

  /** Returns the union of the bits copied. */
  private static long copy(
      long[] slots, int first, int stride, int registers, int lanes, ByteBuffer area, int offset) {
    long any = 0;
    for (int i = 0; i < registers * lanes; i++) {
      long value = slots[first + i / lanes * stride + i % lanes];
      area.putLong(offset + i * Long.BYTES, value);
      any |= value;
    }
    return any;
  }
}
