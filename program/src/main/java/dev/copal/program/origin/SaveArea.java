package dev.copal.program.origin;

import dev.copal.index.lookup.ThreadState;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Which register each byte of an {@code fxsave} or {@code xsave} area stands for. */
final class SaveArea {
  private static final int X87_AT = 32;
  private static final int XMM_AT = 160;
  private static final int IN_USE_AT = 512;
  private static final int COMPACTED_AT = 520;
  private static final int EXTENDED_AT = 576;
  private static final int LEGACY_COMPONENTS = 0b11;
  private static final int OPMASK = 5;

  /** Of the components from AVX to the upper sixteen vectors. */
  private static final int[] SIZES = {0, 0, 256, 64, 64, 64, 512, 1024};

  /** The standard form differs between makers, and the trace does not say which one ran. */
  private static final int[][] STANDARD_OFFSETS = {
    {0, 0, 576, 960, 1024, 1088, 1152, 1664}, {0, 0, 576, 0, 0, 832, 896, 1408}
  };

  private static final int LARGEST = 2688;

  /** Bytes of a register, from {@code position} among the slots, that lie at {@code offset}. */
  private record Part(int component, int position, int offset, int size) {}

  private final Cell start;
  private final Cell registers;
  private final long requested;
  private final long inUse;
  private final List<Part> parts;
  private final @Nullable String note;

  /**
   * An area whose {@code contents} agree with {@code state}.
   *
   * @param requested a bit for each component that is transferred
   */
  SaveArea(
      Cell start,
      int tid,
      long requested,
      boolean hasHeader,
      IntFunction<byte[]> contents,
      ThreadState state,
      @Nullable String note) {
    this.start = start;
    this.requested = requested;
    this.note = note;
    registers = Cell.ofSlot(tid, 0);
    ByteBuffer area =
        ByteBuffer.wrap(contents.apply(hasHeader ? LARGEST : 0)).order(ByteOrder.LITTLE_ENDIAN);
    inUse = hasHeader ? area.getLong(IN_USE_AT) : LEGACY_COMPONENTS;
    long compacted = hasHeader ? area.getLong(COMPACTED_AT) : 0;
    if (compacted < 0) {
      parts = parts(compactedOffsets(compacted), compacted);
    } else {
      List<Part> usual = parts(STANDARD_OFFSETS[0], requested);
      parts = agrees(usual, area, state) ? usual : parts(STANDARD_OFFSETS[1], requested);
    }
  }

  static SaveArea of(Execution run) {
    boolean legacy = run.name.startsWith("FX");
    boolean saves = run.name.contains("SAVE");
    long address = run.address(0, 0);
    return new SaveArea(
        run.memory(address),
        run.slot(0).owner(),
        legacy ? LEGACY_COMPONENTS : run.valueOf(Register.RAX),
        !legacy,
        size -> run.readAfterwards(address, size).bytes(),
        saves ? run.before() : run.after(),
        null);
  }

  /** The source of a byte of the area. */
  Source saved(Cell cell) {
    long offset = cell.position() - start.position();
    for (Part part : parts) {
      if (offset >= part.offset && offset < part.offset + part.size) {
        return new Source.Copy(registers.plus(part.position + offset - part.offset), note);
      }
    }
    return Source.COMPUTED;
  }

  /** The source of a byte of a register. */
  Source restored(Cell cell) {
    for (Part part : parts(STANDARD_OFFSETS[0], -1)) {
      if (holds(part, cell) && (requested >> part.component & 1) == 0) {
        return new Source.Untouched(cell);
      }
    }
    for (Part part : parts) {
      if (holds(part, cell) && (inUse >> part.component & 1) != 0) {
        return new Source.Copy(start.plus(part.offset + cell.position() - part.position), note);
      }
    }
    return new Source.End(OriginStep.Kind.CONSTANT, "restored to its initial state");
  }

  private static boolean holds(Part part, Cell cell) {
    return cell.position() >= part.position && cell.position() < part.position + part.size;
  }

  private boolean agrees(List<Part> layout, ByteBuffer area, ThreadState state) {
    for (Part part : layout) {
      boolean differsByMaker = part.component >= OPMASK && (inUse >> part.component & 1) != 0;
      for (int i = 0; differsByMaker && i < part.size; i++) {
        if (area.get(part.offset + i)
            != Bytes.in(state, registers.plus(part.position + (long) i))) {
          return false;
        }
      }
    }
    return true;
  }

  private static int[] compactedOffsets(long components) {
    int[] offsets = new int[SIZES.length];
    int next = EXTENDED_AT;
    for (int component = 0; component < SIZES.length; component++) {
      offsets[component] = next;
      next += (components >> component & 1) != 0 ? SIZES[component] : 0;
    }
    return offsets;
  }

  private static List<Part> parts(int[] offsets, long components) {
    List<Part> parts = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      parts.add(
          new Part(0, (Register.ST0 + i * Register.ST_SLOTS) * Long.BYTES, X87_AT + 16 * i, 10));
      parts.add(new Part(OPMASK, (Register.K0 + i) * Long.BYTES, offsets[OPMASK] + 8 * i, 8));
    }
    for (int i = 0; i < 16; i++) {
      int vector = (Register.ZMM0 + i * Register.ZMM_SLOTS) * Long.BYTES;
      parts.add(new Part(1, vector, XMM_AT + 16 * i, 16));
      parts.add(new Part(2, vector + 16, offsets[2] + 16 * i, 16));
      parts.add(new Part(6, vector + 32, offsets[6] + 32 * i, 32));
      parts.add(new Part(7, vector + 16 * 64, offsets[7] + 64 * i, 64));
    }
    parts.removeIf(part -> (components >> part.component & 1) == 0);
    return parts;
  }
}
