package dev.copal.writer.encoder;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.replay.jit.CodeBuffer.BELOW;
import static dev.copal.trace.replay.jit.CodeBuffer.NOT_EQUAL;
import static dev.copal.trace.replay.jit.RecipeRoutines.ABOVE_OR_EQUAL;
import static dev.copal.trace.replay.jit.RecipeRoutines.ADD;
import static dev.copal.trace.replay.jit.RecipeRoutines.AND;
import static dev.copal.trace.replay.jit.RecipeRoutines.COMPARE;
import static dev.copal.trace.replay.jit.RecipeRoutines.OR;
import static dev.copal.trace.replay.jit.RecipeRoutines.SUBTRACT;
import static dev.copal.trace.replay.jit.RecipeRoutines.slot;
import static dev.copal.writer.encoder.Frame.CHOICE;
import static dev.copal.writer.encoder.Frame.KEY;
import static dev.copal.writer.encoder.Frame.LOG;
import static dev.copal.writer.encoder.Frame.SHADOW;
import static dev.copal.writer.encoder.Frame.STATE;
import static dev.copal.writer.encoder.Frame.STATES;
import static dev.copal.writer.encoder.Frame.TICK;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.jit.ArithmeticCompiler;
import dev.copal.trace.replay.jit.CodeBuffer;
import dev.copal.trace.replay.jit.ExecutableMemory;
import dev.copal.trace.replay.jit.Operand;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Compiles each block of a recording, once, to the code that encodes its runs. That code predicts
 * exactly as {@link Machine} does when it decodes. All of a recording's encoders share one of
 * these.
 */
public final class EncoderCompiler {
  /** The rare path of a site, written after the block. {@code size} is 0 unless it is a load's. */
  private record Miss(int jump, long resume, Operand site, int size) {}

  private static final int PIECE_BYTES = 1 << 23;

  /** More than any step compiles to. */
  private static final int BYTES_OF_A_STEP = 1024;

  private static final Operand CELL = Operand.indexed(SHADOW, RAX, 0, 0);

  /** Any copy of the routines will do for Java's part. */
  final EncoderRoutines entrances;

  private final CodeBuffer code = new CodeBuffer();
  private final ArithmeticCompiler arithmetic = new ArithmeticCompiler(code, 0);
  private final List<Miss> misses = new ArrayList<>();

  /** Keeps every piece mapped. */
  private final List<EncoderRoutines> pieces = new ArrayList<>();

  private final Map<Block, CompiledBlock> compiled = new HashMap<>();
  private int nextState = BlockStates.SITES;
  private int sites;
  private int accesses;

  public EncoderCompiler() {
    entrances = addPiece(0);
  }

  synchronized CompiledBlock compile(Block block) {
    return compiled.computeIfAbsent(block, this::emit);
  }

  private EncoderRoutines addPiece(long bytes) {
    ExecutableMemory memory = ExecutableMemory.map(PIECE_BYTES * (1 + 2 * bytes / PIECE_BYTES));
    if (memory == null) {
      throw new TraceException("cannot get executable memory, which encoding a trace needs");
    }
    pieces.add(new EncoderRoutines(code, memory));
    return pieces.getLast();
  }

  private EncoderRoutines routines() {
    return pieces.getLast();
  }

  private CompiledBlock emit(Block block) {
    long[] steps = block.steps(false);
    long mostBytes = (steps.length / 2 + 1L) * BYTES_OF_A_STEP;
    if (!routines().memory.hasRoom(mostBytes)) {
      addPiece(mostBytes);
    }
    int state = nextState;
    sites = 0;
    accesses = 0;
    misses.clear();
    code.start(routines().memory.next());
    code.loadAddress(STATE, Operand.at(STATES, (long) state * Long.BYTES + BlockStates.BIAS));
    code.applyConstant(SUBTRACT, BlockStates.field(BlockStates.RUNS), 1);
    int first = code.jumpLaterIf(BELOW);
    long counted = code.address();
    code.store(BlockStates.field(BlockStates.LAST_TICK), TICK);
    for (int i = 0; i < steps.length; i += 2) {
      step(steps[i], steps[i + 1]);
      if (block.exit() == Block.Exit.RETURN
          && RecipeStep.kind(steps[i]) == RecipeStep.LOAD
          && RecipeStep.instruction(steps[i]) == block.instructionCount() - 1) {
        code.store(slot(Frame.RETURN_TARGET), RDX);
      }
    }
    leave(block);
    code.land(first);
    code.call(routines().firstRun);
    code.jump(counted);
    for (Miss miss : misses) {
      miss(miss);
    }
    nextState = Math.addExact(state, BlockStates.SITES + BlockStates.SITE_WORDS * sites);
    return new CompiledBlock(
        block, routines().memory.append(code.toArray()).address(), state, sites, accesses);
  }

  /** Goes on to the log's next block. A direct jump first tries those that have followed it. */
  private void leave(Block block) {
    code.applyConstant(ADD, true, LOG, block.logWords() * Long.BYTES);
    code.applyConstant(ADD, true, TICK, block.ticks());
    int shortcuts =
        switch (block.exit()) {
          case NEXT, JUMP -> 1;
          case BRANCH, REPEAT -> BlockStates.SHORTCUTS;
          case CALL, INDIRECT_CALL, INDIRECT_JUMP, RETURN, SYSCALL -> 0;
        };
    if (shortcuts > 0) {
      code.apply(COMPARE, LOG, slot(Frame.LOG_END));
      code.jumpIf(ABOVE_OR_EQUAL, routines().exit);
      code.load(RAX, Frame.word(LOG, 0));
    }
    for (int i = 0; i < shortcuts; i++) {
      Operand next = BlockStates.field(BlockStates.NEXT_BLOCKS + i * BlockStates.NEXT_BLOCK_WORDS);
      code.apply(COMPARE, RAX, next);
      int other = code.jumpLaterIf(NOT_EQUAL);
      code.storeByte(Operand.at(CHOICE, 0), i + 1);
      code.applyConstant(ADD, true, CHOICE, 1);
      code.jumpThrough(next.plus(Long.BYTES));
      code.land(other);
    }
    EncoderRoutines.Departure departure = EncoderRoutines.Departure.of(block.exit());
    if (departure == EncoderRoutines.Departure.CALL) {
      code.move(RAX, block.endPc());
      code.store(slot(Frame.RETURN_TARGET), RAX);
    }
    code.call(routines().departure(departure));
    code.jumpToRegister(RAX);
  }

  private void step(long step, long constant) {
    switch (RecipeStep.kind(step)) {
      case RecipeStep.OBSERVE -> observe(RecipeStep.target(step), constant);
      case RecipeStep.LOAD, RecipeStep.STORE -> access(step, constant);
      case RecipeStep.READ_MASKED, RecipeStep.WRITE_MASKED -> masked(step, constant);
      case RecipeStep.WROTE, RecipeStep.WROTE_IF_CHANGED -> {}
      default -> arithmetic.compile(step, constant);
    }
  }

  private void observe(int target, long mask) {
    code.load(RDX, logged());
    cut(RDX, mask);
    code.apply(COMPARE, RDX, site());
    takeValue(target, 0);
  }

  private void access(long step, long constant) {
    int size = RecipeStep.size(step);
    boolean write = RecipeStep.kind(step) == RecipeStep.STORE;
    arithmetic.address(step, constant);
    startTally(step);
    if (Integer.bitCount(size) == 1) {
      code.call(routines().tally(size, write));
    } else {
      code.move(RCX, -1L >>> -size);
      code.move(KEY, PageCache.describe(write, 0));
      code.call(routines().noteAccess);
    }
    for (int done = 0, slot = RecipeStep.target(step); done < size; done += Long.BYTES, slot++) {
      int part = Math.min(size - done, Long.BYTES);
      if (done > 0) {
        code.applyConstant(ADD, false, RAX, Long.BYTES);
      }
      code.put(0x25); // and eax, ...
      code.put32(Machine.SHADOW_MASK);
      if (write) {
        loadBytes(RDX, slot(slot), part);
        remember(part);
      } else {
        loadBytes(RDX, logged(), part);
        loadBytes(RCX, CELL, part);
        code.withRegisters(COMPARE, true, RDX, RCX);
        takeValue(slot, part);
      }
    }
  }

  private void masked(long step, long constant) {
    int scale = RecipeStep.scale(step);
    code.move(RAX, constant);
    code.apply(ADD, RAX, slot(RecipeStep.a(step)));
    code.load(RCX, slot(RecipeStep.b(step)));
    cut(RCX, -1L >>> -(RecipeStep.size(step) >> scale));
    code.move(KEY, PageCache.describe(RecipeStep.kind(step) == RecipeStep.WRITE_MASKED, scale));
    startTally(step);
    code.call(routines().noteAccess);
  }

  private void startTally(long step) {
    code.loadAddress(RDX, Operand.at(TICK, RecipeStep.instruction(step)));
    accesses++;
  }

  /** Takes the value in rdx, which has just been compared with its prediction. */
  private void takeValue(int target, int size) {
    int jump = code.jumpLaterIf(NOT_EQUAL);
    misses.add(new Miss(jump, code.address(), site(), size));
    code.store(site(), RDX);
    code.store(slot(target), RDX);
    sites++;
  }

  private void miss(Miss miss) {
    code.land(miss.jump());
    code.loadAddress(RCX, miss.site());
    code.call(routines().surprise);
    if (miss.size() > 0) {
      remember(miss.size());
    }
    code.jump(miss.resume());
  }

  private void loadBytes(int register, Operand from, int size) {
    boolean plain = Integer.bitCount(size) == 1;
    code.load(register, from, plain ? size : Long.BYTES);
    cut(register, plain ? -1 : -1L >>> -(size * Byte.SIZE));
  }

  /** Puts the low bytes of rdx, whose others are zero, in the shadow. */
  private void remember(int size) {
    if (Integer.bitCount(size) == 1) {
      code.store(CELL, RDX, size);
    } else {
      code.move(KEY, -1L << (size * Byte.SIZE));
      code.applyTo(AND, CELL, KEY);
      code.applyTo(OR, CELL, RDX);
    }
  }

  private void cut(int register, long mask) {
    if (mask != -1) {
      code.move(KEY, mask);
      code.withRegisters(AND, true, register, KEY);
    }
  }

  private Operand site() {
    return BlockStates.field(BlockStates.SITES + sites * BlockStates.SITE_WORDS);
  }

  private Operand logged() {
    return Frame.word(LOG, 1 + sites);
  }
}
