package dev.copal.x86.flow;

import static dev.copal.x86.flow.ByteSource.Produced.COMPUTED;
import static dev.copal.x86.flow.ByteSource.Produced.INITIAL_STATE;

import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.x86.flow.ByteSource.Copy;
import dev.copal.x86.flow.ByteSource.Untouched;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Reg;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * The memory that {@code fxsave} or {@code xsave} saves the extended registers to, and that {@code
 * fxrstor} or {@code xrstor} restores them from. It says which register each byte stands for. The
 * kernel puts the same layout in a signal frame.
 *
 * <p>The registers are grouped in numbered components, and a mask has one bit for each component.
 */
public final class SaveArea {
  private static final int X87 = 0;
  private static final int SSE = 1;
  private static final int AVX = 2;
  private static final int OPMASK = 5;
  private static final int ZMM_UPPER_HALVES = 6;
  private static final int ZMM_16_TO_31 = 7;

  /** The mask of the components that an {@code fxsave} area has. */
  public static final int LEGACY_COMPONENTS = 1 << X87 | 1 << SSE;

  // Offsets in the area. The header has two masks, which the manual calls XSTATE_BV and XCOMP_BV.
  private static final int X87_OFFSET = 32;
  private static final int XMM_OFFSET = 160;
  private static final int IN_USE_OFFSET = 512;
  private static final int COMPACTED_OFFSET = 520;
  private static final int EXTENDED_OFFSET = 576;
  private static final int LARGEST_SIZE = 2688;

  /** The size of each component that follows the header. */
  private static final int[] SIZES = {0, 0, 256, 64, 64, 64, 512, 1024};

  // The offset of each component in the standard format, which differs between the CPU vendors.
  private static final int[] INTEL_OFFSETS = {0, 0, 576, 960, 1024, 1088, 1152, 1664};
  private static final int[] AMD_OFFSETS = {0, 0, 576, 0, 0, 832, 896, 1408};

  /** Bytes of a register that lie at an offset in the area. */
  private record Part(int component, Span register, int offset) {}

  private static final List<Part> EVERY_PART = parts(INTEL_OFFSETS, -1);

  private final long address;
  private final long requested;
  private final long inUse;
  private final List<Part> parts;
  private final MachineState memory;
  private final MachineState registers;

  /**
   * Describes the area at an address. The two states must agree, because comparing them is the only
   * way to tell which vendor's layout the area has.
   *
   * @param requested the mask of the components that are transferred
   * @param hasHeader false for the {@code fxsave} format
   * @param memory a state in which the area is filled in
   * @param registers a state that has the registers which were saved to it or restored from it
   */
  public SaveArea(
      long address,
      long requested,
      boolean hasHeader,
      MachineState memory,
      MachineState registers) {
    this.address = address;
    this.requested = requested;
    this.memory = memory;
    this.registers = registers;
    ByteBuffer area =
        ByteBuffer.wrap(memory.read(address, hasHeader ? LARGEST_SIZE : 0))
            .order(ByteOrder.LITTLE_ENDIAN);
    inUse = hasHeader ? area.getLong(IN_USE_OFFSET) : LEGACY_COMPONENTS;
    long compacted = hasHeader ? area.getLong(COMPACTED_OFFSET) : 0;
    if (compacted < 0) {
      parts = parts(compactedOffsets(compacted), compacted);
    } else {
      List<Part> intel = parts(INTEL_OFFSETS, requested);
      List<Part> amd = parts(AMD_OFFSETS, requested);
      parts = agrees(intel, area, registers) || !agrees(amd, area, registers) ? intel : amd;
    }
  }

  static boolean isUsedBy(Execution execution) {
    return execution.decoded.lifted.control() instanceof Control.StateTransfer
        || isLegacy(execution);
  }

  static SaveArea of(Execution execution) {
    boolean legacy = isLegacy(execution);
    boolean saves = execution.decoded.writtenRegisters().isEmpty();
    return new SaveArea(
        execution.address(0, 0),
        legacy ? LEGACY_COMPONENTS : execution.before.value(Reg.RAX),
        !legacy,
        execution.after,
        saves ? execution.before : execution.after);
  }

  /** Where a save took the byte at an address from. */
  public ByteSource saved(long byteAddress) {
    long offset = byteAddress - address;
    for (Part part : parts) {
      if (offset >= part.offset && offset < part.offset + part.register.size()) {
        Location source = part.register.start().plus(offset - part.offset);
        Location target = Location.memory(byteAddress);
        // xsaveopt and xsavec skip a component that is initial, or that they take to be saved
        // already.
        return memory.byteAt(target) == registers.byteAt(source)
            ? new Copy(source)
            : new Untouched(target);
      }
    }
    return COMPUTED;
  }

  /** Where a restore took a byte of a vector, mask or x87 register from. */
  public ByteSource restored(Location location) {
    for (Part part : EVERY_PART) {
      if (!has(requested, part.component) && part.register.indexOf(location) >= 0) {
        return new Untouched(location);
      }
    }
    for (Part part : parts) {
      int index = part.register.indexOf(location);
      if (index >= 0 && has(inUse, part.component)) {
        return new Copy(Location.memory(address + part.offset + index));
      }
    }
    return INITIAL_STATE;
  }

  private static boolean isLegacy(Execution execution) {
    return switch (execution.mnemonic()) {
      case Mnemonic.FXSAVE, Mnemonic.FXSAVE64, Mnemonic.FXRSTOR, Mnemonic.FXRSTOR64 -> true;
      default -> false;
    };
  }

  private static boolean has(long components, int component) {
    return (components >> component & 1) != 0;
  }

  private boolean agrees(List<Part> layout, ByteBuffer area, MachineState registers) {
    for (Part part : layout) {
      boolean differsByVendor = part.component >= OPMASK && has(inUse, part.component);
      for (int i = 0; differsByVendor && i < part.register.size(); i++) {
        if (area.get(part.offset + i) != registers.byteAt(part.register.start().plus(i))) {
          return false;
        }
      }
    }
    return true;
  }

  /** In the compacted format, the components that are present follow each other without gaps. */
  private static int[] compactedOffsets(long components) {
    int[] offsets = new int[SIZES.length];
    int next = EXTENDED_OFFSET;
    for (int component = 0; component < SIZES.length; component++) {
      offsets[component] = next;
      next += has(components, component) ? SIZES[component] : 0;
    }
    return offsets;
  }

  private static List<Part> parts(int[] offsets, long components) {
    List<Part> parts = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      Location x87 = new Location(new Reg(Reg.Bank.X87, i), 0);
      Location mask = new Location(new Reg(Reg.Bank.MASK, i), 0);
      parts.add(new Part(X87, x87.span(10), X87_OFFSET + 16 * i));
      parts.add(new Part(OPMASK, mask.span(8), offsets[OPMASK] + 8 * i));
    }
    for (int i = 0; i < 16; i++) {
      Location low = new Location(Reg.vector(i), 0);
      Location high = new Location(Reg.vector(16 + i), 0);
      parts.add(new Part(SSE, low.span(16), XMM_OFFSET + 16 * i));
      parts.add(new Part(AVX, low.plus(16).span(16), offsets[AVX] + 16 * i));
      parts.add(
          new Part(ZMM_UPPER_HALVES, low.plus(32).span(32), offsets[ZMM_UPPER_HALVES] + 32 * i));
      parts.add(new Part(ZMM_16_TO_31, high.span(64), offsets[ZMM_16_TO_31] + 64 * i));
    }
    parts.removeIf(part -> !has(components, part.component));
    return parts;
  }
}
