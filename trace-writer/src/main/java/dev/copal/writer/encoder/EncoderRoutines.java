package dev.copal.writer.encoder;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.SUBTRACT;
import static dev.copal.trace.replay.jit.RecipeRoutines.slot;
import static dev.copal.writer.encoder.Frame.CHOICE;
import static dev.copal.writer.encoder.Frame.LOG;
import static dev.copal.writer.encoder.Frame.MARK;
import static dev.copal.writer.encoder.Frame.PAGES;
import static dev.copal.writer.encoder.Frame.SHADOW;
import static dev.copal.writer.encoder.Frame.STATE;
import static dev.copal.writer.encoder.Frame.STATES;
import static dev.copal.writer.encoder.Frame.SURPRISE;
import static dev.copal.writer.encoder.Frame.TICK;

import dev.copal.trace.model.Block;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.jit.CodeBuffer;
import dev.copal.trace.replay.jit.ExecutableMemory;
import dev.copal.trace.replay.jit.RecipeRoutines;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The code that the encoders of all blocks share. Each piece of executable memory starts with a
 * copy, so that it is near enough to call.
 */
final class EncoderRoutines {
  /** The ways to leave a block. */
  enum Departure {
    UNMARKED,
    JUMP,
    CALL,
    RETURN;

    static Departure of(Block.Exit exit) {
      return switch (exit) {
        case NEXT, REPEAT, SYSCALL -> UNMARKED;
        case JUMP, BRANCH, INDIRECT_JUMP -> JUMP;
        case CALL, INDIRECT_CALL -> CALL;
        case RETURN -> Departure.RETURN;
      };
    }
  }

  /** A register that points into an array, the variable that has its offset, and the array. */
  private record Cursor(int register, int offset, int array) {}

  private static final List<Cursor> CURSORS =
      List.of(
          new Cursor(STATE, Frame.STATE_AT, Frame.STATE_ARRAY),
          new Cursor(LOG, Frame.LOG_AT, Frame.LOG_ARRAY),
          new Cursor(CHOICE, Frame.CHOICE_AT, Frame.CHOICE_ARRAY),
          new Cursor(SURPRISE, Frame.SURPRISE_AT, Frame.SURPRISE_ARRAY),
          new Cursor(MARK, Frame.MARK_AT, Frame.MARK_ARRAY));

  private static final int SIZES = Integer.numberOfTrailingZeros(RecipeStep.LARGEST_ACCESS) + 1;
  private static final int ALIGNMENT = 64;

  final ExecutableMemory memory;

  /** What Java calls. */
  final long entrance;

  /** Jump here to return to Java. */
  final long exit;

  final long firstRun;
  final long surprise;
  final long noteAccess;
  private final Map<Departure, Long> departures = new EnumMap<>(Departure.class);
  private final long[] tallies = new long[2 * SIZES];

  EncoderRoutines(CodeBuffer code, ExecutableMemory memory) {
    this.memory = memory;
    code.start(memory.next());
    entrance = emit(code, () -> enter(code));
    exit = emit(code, () -> exit(code));
    firstRun = emit(code, () -> BlockStates.emitFirstRun(code));
    surprise = emit(code, () -> BlockStates.emitSurprise(code));
    noteAccess = emit(code, () -> PageCache.emitNote(code));
    for (Departure kind : Departure.values()) {
      departures.put(
          kind, emit(code, () -> EdgeTable.emitDeparture(code, exit, () -> mark(code, kind))));
    }
    for (int i = 0; i < tallies.length; i++) {
      int size = 1 << (i / 2);
      boolean write = i % 2 == 1;
      tallies[i] = emit(code, () -> PageCache.emitTally(code, size, write, noteAccess));
    }
    memory.append(code.toArray());
  }

  /** Call this when a run is over: it leaves in rax where to jump next. */
  long departure(Departure kind) {
    return Objects.requireNonNull(departures.get(kind));
  }

  /** For a size that is a power of two. */
  long tally(int size, boolean write) {
    return tallies[2 * Integer.numberOfTrailingZeros(size) + (write ? 1 : 0)];
  }

  private static long emit(CodeBuffer code, Runnable routine) {
    code.padTo(Math.ceilDiv(code.address(), ALIGNMENT) * ALIGNMENT);
    long start = code.address();
    routine.run();
    return start;
  }

  private static void mark(CodeBuffer code, Departure kind) {
    switch (kind) {
      case UNMARKED -> {}
      case JUMP -> CallMarks.emitJump(code);
      case CALL -> CallMarks.emitCall(code);
      case RETURN -> CallMarks.emitReturn(code);
    }
  }

  private static void enter(CodeBuffer code) {
    RecipeRoutines.takeArrays(code, Frame.STATE_ARRAY, Frame.ARRAYS);
    for (Cursor cursor : CURSORS) {
      code.load(cursor.register(), slot(cursor.array()));
      code.apply(ADD, cursor.register(), slot(cursor.offset()));
    }
    code.load(RAX, slot(Frame.LOG_ARRAY));
    code.applyTo(ADD, slot(Frame.LOG_END), RAX);
    code.load(RAX, slot(Frame.NOTE_ARRAY));
    code.store(slot(Frame.NOTE_AT), RAX);
    code.load(STATES, slot(Frame.STATE_ARRAY));
    code.load(PAGES, slot(Frame.PAGE_ARRAY));
    code.load(SHADOW, slot(Frame.SHADOW_ARRAY));
    code.load(TICK, slot(Frame.TICK_NOW));
    code.withOperand(0xff, false, 2, slot(Frame.DEPARTURE), 0); // call
    code.jumpToRegister(RAX);
  }

  private static void exit(CodeBuffer code) {
    for (Cursor cursor : CURSORS) {
      code.apply(SUBTRACT, cursor.register(), slot(cursor.array()));
      code.store(slot(cursor.offset()), cursor.register());
    }
    code.load(RAX, slot(Frame.NOTE_ARRAY));
    code.applyTo(SUBTRACT, slot(Frame.NOTE_AT), RAX);
    code.store(slot(Frame.TICK_NOW), TICK);
    RecipeRoutines.returnToJava(code);
  }
}
