package dev.copal.symbols.unwind;

import dev.copal.symbols.elf.SectionReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs the call frame instructions of one function. */
public final class CfaProgram {
  private static final int SHORT_OPCODE = 0xc0;
  private static final int ADVANCE_LOC = 0x40;
  private static final int OFFSET = 0x80;
  private static final int RESTORE = 0xc0;
  private static final int NOP = 0x00;
  private static final int SET_LOC = 0x01;
  private static final int ADVANCE_LOC1 = 0x02;
  private static final int ADVANCE_LOC2 = 0x03;
  private static final int ADVANCE_LOC4 = 0x04;
  private static final int OFFSET_EXTENDED = 0x05;
  private static final int RESTORE_EXTENDED = 0x06;
  private static final int UNDEFINED = 0x07;
  private static final int SAME_VALUE = 0x08;
  private static final int REGISTER = 0x09;
  private static final int REMEMBER_STATE = 0x0a;
  private static final int RESTORE_STATE = 0x0b;
  private static final int DEF_CFA = 0x0c;
  private static final int DEF_CFA_REGISTER = 0x0d;
  private static final int DEF_CFA_OFFSET = 0x0e;
  private static final int DEF_CFA_EXPRESSION = 0x0f;
  private static final int EXPRESSION = 0x10;
  private static final int OFFSET_EXTENDED_SF = 0x11;
  private static final int DEF_CFA_SF = 0x12;
  private static final int DEF_CFA_OFFSET_SF = 0x13;
  private static final int VAL_OFFSET = 0x14;
  private static final int VAL_OFFSET_SF = 0x15;
  private static final int VAL_EXPRESSION = 0x16;
  private static final int GNU_ARGS_SIZE = 0x2e;
  private static final int NO_REGISTER = -1;

  /** The expression holds if there is one. */
  public record Row(int register, long offset, @Nullable SectionReader expression) {}

  /** How to get a register's value in the caller. With no rule, it is as it is here. */
  sealed interface Saved {
    record Lost() implements Saved {}

    record InRegister(int register) implements Saved {}

    /** The canonical frame address plus an offset, or what is in memory there. */
    record AtOffset(long offset, boolean inMemory) implements Saved {}

    record Computed(SectionReader expression, boolean inMemory) implements Saved {}
  }

  private record State(Row row, Map<Integer, Saved> saved) {}

  private final CallFrames.Description description;
  private final CallFrames.Common common;
  private final Deque<State> remembered = new ArrayDeque<>();
  private Map<Integer, Saved> saved = new HashMap<>();
  private Map<Integer, Saved> initial = Map.of();
  private Row row = new Row(NO_REGISTER, 0, null);
  private long location;

  CfaProgram(CallFrames.Description description) {
    this.description = description;
    common = description.common();
    location = description.address();
  }

  @Nullable Row rowAt(long address) {
    run(common.start(), common.end(), address);
    initial = Map.copyOf(saved);
    run(description.start(), description.end(), address);
    return row.register == NO_REGISTER && row.expression == null ? null : row;
  }

  /** By DWARF number, at the address that {@link #rowAt} was given. */
  Map<Integer, Saved> saved() {
    return saved;
  }

  private void run(int start, int end, long address) {
    SectionReader in = new SectionReader(description.section(), end).seek(start);
    while (in.hasMore() && location <= address) {
      step(in);
    }
  }

  private void step(SectionReader in) {
    int code = in.u8();
    switch (code < ADVANCE_LOC ? code : code & SHORT_OPCODE) {
      case NOP -> {}
      case ADVANCE_LOC -> location += (code & ~SHORT_OPCODE) * common.codeFactor();
      case ADVANCE_LOC1 -> location += in.u8() * common.codeFactor();
      case ADVANCE_LOC2 -> location += in.u16() * common.codeFactor();
      case ADVANCE_LOC4 -> location += in.u32() * common.codeFactor();
      case SET_LOC -> location = CallFrames.pointer(in, common.encoding());
      case DEF_CFA -> row = new Row((int) in.uleb(), in.uleb(), null);
      case DEF_CFA_SF -> row = new Row((int) in.uleb(), in.sleb() * common.dataFactor(), null);
      case DEF_CFA_REGISTER -> row = new Row((int) in.uleb(), row.offset, null);
      case DEF_CFA_OFFSET -> row = new Row(row.register, in.uleb(), row.expression);
      case DEF_CFA_OFFSET_SF ->
          row = new Row(row.register, in.sleb() * common.dataFactor(), row.expression);
      case DEF_CFA_EXPRESSION -> row = new Row(row.register, row.offset, in.take(in.uleb()));
      case REMEMBER_STATE -> remembered.push(new State(row, new HashMap<>(saved)));
      case RESTORE_STATE -> {
        if (remembered.isEmpty()) {
          throw in.malformed("no state to restore");
        }
        row = remembered.element().row();
        saved = remembered.pop().saved();
      }
      case GNU_ARGS_SIZE -> in.uleb();
      case OFFSET -> save(code & ~SHORT_OPCODE, atOffset(in.uleb(), true));
      case OFFSET_EXTENDED -> save(in.uleb(), atOffset(in.uleb(), true));
      case OFFSET_EXTENDED_SF -> save(in.uleb(), atOffset(in.sleb(), true));
      case VAL_OFFSET -> save(in.uleb(), atOffset(in.uleb(), false));
      case VAL_OFFSET_SF -> save(in.uleb(), atOffset(in.sleb(), false));
      case EXPRESSION -> save(in.uleb(), new Saved.Computed(in.take(in.uleb()), true));
      case VAL_EXPRESSION -> save(in.uleb(), new Saved.Computed(in.take(in.uleb()), false));
      case REGISTER -> save(in.uleb(), new Saved.InRegister((int) in.uleb()));
      case UNDEFINED -> save(in.uleb(), new Saved.Lost());
      case SAME_VALUE -> saved.remove((int) in.uleb());
      case RESTORE -> restore(code & ~SHORT_OPCODE);
      case RESTORE_EXTENDED -> restore((int) in.uleb());
      default -> throw in.malformed("unknown instruction 0x" + Integer.toHexString(code));
    }
  }

  private Saved atOffset(long factored, boolean inMemory) {
    return new Saved.AtOffset(factored * common.dataFactor(), inMemory);
  }

  private void save(long register, Saved rule) {
    if (register >= 0 && register <= CallerRegisters.RIP) {
      saved.put((int) register, rule);
    }
  }

  private void restore(int register) {
    saved.compute(register, (_, _) -> initial.get(register));
  }
}
