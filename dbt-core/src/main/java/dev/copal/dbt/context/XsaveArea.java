package dev.copal.dbt.context;

import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.trace.model.Register;
import dev.copal.x86.Lifter.StateAccess;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * Which bytes an instruction of the xsave family touched, going by its request in edx:eax and by
 * the area's header afterwards.
 *
 * <pre>
 * 0 x87 control | 24 MXCSR | 32 st0..st7 | 160 xmm0..xmm15 | 416 unused | 512 header | 576 ...
 * </pre>
 */
public final class XsaveArea {
  static final int MXCSR_AT = 24;
  static final int X87_AT = 32;
  static final int XMM_AT = 160;
  private static final int XMM_END = 416;
  public static final int HEADER_AT = 512;
  public static final int HEADER_BYTES = 64;
  private static final int FORMAT_IN_HEADER = Long.BYTES;

  /** Of this component's 8 bytes, the last 4 are padding. */
  private static final int PROTECTION_KEYS = 9;

  private XsaveArea() {}

  public static List<StateAccess> accesses(
      Lifted instruction, long[] registers, ByteBuffer header, HostCpu cpu) {
    Control.StateTransfer transfer = (Control.StateTransfer) instruction.control();
    boolean write = transfer.saves();
    int mnemonic = instruction.decoded().getMnemonic();
    long requested = registers[Register.RAX] & cpu.enabledComponents();
    boolean skipsUnused = mnemonic != Mnemonic.XSAVE && mnemonic != Mnemonic.XSAVE64;
    long touched = requested & (skipsUnused ? header.getLong(0) : -1L);
    long format = header.getLong(FORMAT_IN_HEADER);
    boolean compacted = write ? transfer.compacted() : format < 0;

    List<StateAccess> accesses = new ArrayList<>();
    if (write && !compacted) {
      // The bits of the components that were not requested stay.
      accesses.add(new StateAccess(false, HEADER_AT, Long.BYTES));
    }
    if (has(touched, HostCpu.X87)) {
      accesses.add(new StateAccess(write, 0, MXCSR_AT));
      accesses.add(new StateAccess(write, X87_AT, XMM_AT - X87_AT));
    }
    boolean vectors = has(requested, HostCpu.SSE) || has(requested, HostCpu.AVX);
    if (compacted ? has(touched, HostCpu.SSE) : vectors) {
      accesses.add(new StateAccess(write, MXCSR_AT, write ? Long.BYTES : Integer.BYTES));
    }
    if (has(touched, HostCpu.SSE)) {
      accesses.add(new StateAccess(write, XMM_AT, XMM_END - XMM_AT));
    }
    int headerBytes = !write ? HEADER_BYTES : compacted ? 2 * Long.BYTES : Long.BYTES;
    accesses.add(new StateAccess(write, HEADER_AT, headerBytes));
    int next = HEADER_AT + HEADER_BYTES;
    for (int number = HostCpu.AVX; number < Integer.SIZE; number++) {
      HostCpu.Component component = cpu.component(number);
      int offset = component.offset();
      if (compacted && has(format, number)) {
        offset = component.aligned() ? Math.ceilDiv(next, HEADER_BYTES) * HEADER_BYTES : next;
        next = offset + component.size();
      }
      if (has(touched, number)) {
        int size = number == PROTECTION_KEYS ? Integer.BYTES : component.size();
        accesses.add(new StateAccess(write, offset, size));
      }
    }
    return accesses;
  }

  /** The 8 bytes at each offset that was accessed. The area before those need not be mapped. */
  public static LongUnaryOperator contents(
      GuestMemory memory, long address, List<StateAccess> accesses) {
    int first = accesses.stream().mapToInt(StateAccess::offset).min().orElseThrow();
    int end = accesses.stream().mapToInt(each -> each.offset() + each.size()).max().orElseThrow();
    ByteBuffer bytes = memory.padded(address + first, end - first + Long.BYTES);
    return offset -> bytes.getLong((int) offset - first);
  }

  public static int largestSize(HostCpu cpu) {
    int size = HEADER_AT + HEADER_BYTES;
    for (int number = HostCpu.AVX; number < Integer.SIZE; number++) {
      if (has(cpu.enabledComponents(), number)) {
        size = Math.max(size, cpu.component(number).offset() + cpu.component(number).size());
      }
    }
    return size;
  }

  private static boolean has(long components, int number) {
    return (components >>> number & 1) != 0;
  }
}
