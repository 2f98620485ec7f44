package dev.copal.symbols.unwind;

import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.elf.SectionReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One step of unwinding: the registers that a frame's caller will have when it returns. */
public final class CallerRegisters {
  public static final int RSP = 7;
  static final int RIP = 16;

  /** rbx, rbp, r12 to r15, and the return address. */
  private static final List<Integer> PRESERVED = List.of(3, 6, 12, 13, 14, 15, RIP);

  private CallerRegisters() {}

  public static Map<Integer, Long> of(
      EvaluationContext frame, FrameState state, CallFrames tables, long address) {
    OptionalLong cfa = frame.computedCfa();
    CfaProgram program = tables.programFor(address);
    if (cfa.isEmpty() || program == null) {
      return Map.of();
    }
    program.rowAt(address);
    Map<Integer, Long> registers = new HashMap<>(Map.of(RSP, cfa.getAsLong()));
    for (int number : PRESERVED) {
      Long value =
          switch (program.saved().get(number)) {
            case null -> number == RIP ? null : word(state.register(number));
            case CfaProgram.Saved.Lost _ -> null;
            case CfaProgram.Saved.InRegister(int other) -> word(state.register(other));
            case CfaProgram.Saved.AtOffset(long offset, boolean inMemory) ->
                found(state, OptionalLong.of(cfa.getAsLong() + offset), inMemory);
            case CfaProgram.Saved.Computed(SectionReader expression, boolean inMemory) ->
                found(state, frame.unwound(expression, cfa.getAsLong()), inMemory);
          };
      if (value != null) {
        registers.put(number, value);
      }
    }
    return registers;
  }

  private static @Nullable Long found(FrameState state, OptionalLong place, boolean inMemory) {
    if (place.isEmpty()) {
      return null;
    }
    return inMemory
        ? word(state.memory(place.getAsLong(), Long.BYTES))
        : Long.valueOf(place.getAsLong());
  }

  private static @Nullable Long word(byte @Nullable [] bytes) {
    return bytes == null || bytes.length < Long.BYTES
        ? null
        : ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong();
  }
}
