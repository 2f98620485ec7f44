package dev.copal.dbt.context;

import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;

/** A stopped thread's registers, in the slots of a trace. */
public final class RegisterReader {
  /** The resume flag, which belongs to debugging and not to the program's state. */
  private static final long UNRECORDED_FLAGS = 1 << 16;

  static final int GENERAL_REGISTERS = 16;
  private static final long DEFAULT_MXCSR = 0x1f80;
  static final int STATUS_AT = 2;
  static final int TAGS_AT = 4;
  static final int LOW_VECTORS = 16;

  private final Ptrace ptrace;
  private final HostCpu cpu;

  public RegisterReader(Ptrace ptrace, HostCpu cpu) {
    this.ptrace = ptrace;
    this.cpu = cpu;
  }

  /**
   * The slots of the registers that a {@link Task} keeps: the general ones, the flags, and the fs
   * and gs bases. The others are zero.
   */
  public static long[] general(Registers registers) {
    long[] slots = new long[Register.SLOTS];
    for (int number = 0; number < GENERAL_REGISTERS; number++) {
      slots[number] = registers.get(number);
    }
    slots[Register.RFLAGS] = registers.flags() & ~UNRECORDED_FLAGS;
    slots[Register.FS_BASE] = registers.fsBase();
    slots[Register.GS_BASE] = registers.gsBase();
    return slots;
  }

  public long[] all(Task task) {
    long[] slots = general(task.registers());
    ByteBuffer area = ptrace.extendedState(task.tid);
    slots[Register.FCW] = Short.toUnsignedLong(area.getShort(0));
    slots[Register.FSW] = Short.toUnsignedLong(area.getShort(STATUS_AT));
    slots[Register.FTW] = Byte.toUnsignedLong(area.get(TAGS_AT));
    // A kernel that saves compactly skips a default MXCSR, and ptrace then shows an old one.
    boolean skipped = cpu.savesCompactly() && !inUse(area, HostCpu.SSE);
    slots[Register.MXCSR] =
        skipped ? DEFAULT_MXCSR : Integer.toUnsignedLong(area.getInt(XsaveArea.MXCSR_AT));
    copy(area, XsaveArea.X87_AT, 8, Register.ST_SLOTS, slots, Register.ST0, Register.ST_SLOTS);
    for (int number = 0; number < 8; number++) {
      slots[Register.ST0 + number * Register.ST_SLOTS + 1] &= 0xffff;
    }
    copy(area, XsaveArea.XMM_AT, LOW_VECTORS, 2, slots, Register.ZMM0, Register.ZMM_SLOTS);
    vectors(area, HostCpu.AVX, 2, slots, Register.ZMM0 + 2);
    vectors(area, HostCpu.ZMM_UPPER_HALVES, 4, slots, Register.ZMM0 + 4);
    vectors(area, HostCpu.HIGH_ZMM, 8, slots, Register.ZMM0 + LOW_VECTORS * Register.ZMM_SLOTS);
    if (inUse(area, HostCpu.MASKS)) {
      copy(area, cpu.component(HostCpu.MASKS).offset(), 8, 1, slots, Register.K0, 1);
    }
    return slots;
  }

  private void vectors(ByteBuffer area, int component, int lanes, long[] slots, int first) {
    if (inUse(area, component)) {
      int offset = cpu.component(component).offset();
      copy(area, offset, LOW_VECTORS, lanes, slots, first, Register.ZMM_SLOTS);
    }
  }

  private static boolean inUse(ByteBuffer area, int component) {
    return (area.getLong(XsaveArea.HEADER_AT) >>> component & 1) != 0;
  }

  private static void copy(
      ByteBuffer area, int offset, int registers, int lanes, long[] slots, int first, int stride) {
    for (int number = 0; number < registers; number++) {
      for (int lane = 0; lane < lanes; lane++) {
        slots[first + number * stride + lane] =
            area.getLong(offset + (number * lanes + lane) * Long.BYTES);
      }
    }
  }
}
