package dev.copal.diagnosis.shadow;

import dev.copal.program.Program;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.jit.ExecutableMemory;
import dev.copal.trace.replay.jit.RecipeCompiler;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs the instructions of a replay together with their shadow: compiled while all is well, and
 * else interpreted.
 */
public final class ShadowMachine implements AutoCloseable {
  private static final int ROUTINE_BYTES = 4096;

  private final Machine machine = new Machine(ShadowSlots.COUNT);
  private final long[] slots = machine.slots;
  private final ShadowRegisters registers = new ShadowRegisters(slots);
  private final Chunks chunks = new Chunks(slots);
  private final VariableTable variables = new VariableTable();
  private final Set<ShadowSpace> spaces = Collections.newSetFromMap(new IdentityHashMap<>());
  private final SplittableRandom random = new SplittableRandom(0);
  private final ShadowInterpreter interpreter;
  private final Translator translator;
  private final Runnable rowsReady;
  private final long exit;

  /** Compiled code is in it. */
  private final @Nullable ExecutableMemory routines;

  private ShadowSpace space = newSpace();
  private ShadowBlock[] translations = {};
  private long[] links = {};
  private long startTime;
  private int instruction;

  /**
   * If {@code rowsReady} is given, it is called to take the rows of {@link Machine#accesses}, and
   * else there are none.
   */
  public ShadowMachine(Program program, ShadowListener listener, @Nullable Runnable rowsReady) {
    this.rowsReady = rowsReady != null ? rowsReady : () -> {};
    routines = machine.compiles() ? ExecutableMemory.map(ROUTINE_BYTES) : null;
    RecipeCompiler compiler = routines == null ? null : RecipeCompiler.ifPossible();
    exit = compiler == null ? 0 : compiler.exit();
    if (routines != null) {
      ShadowRoutines.write(routines, slots);
    }
    translator = new Translator(program, variables, compiler, rowsReady != null);
    interpreter = new ShadowInterpreter(this, machine, listener);
    slots[ShadowSlots.VARIABLES] = variables.table();
    slots[ShadowSlots.FRAME_SERIAL] = VariableTable.ID_MARK;
    slots[ShadowSlots.FORBIDDEN_BITS] =
        ShadowMemory.EACH_BYTE << Integer.numberOfTrailingZeros(ShadowMemory.FREED);
    Arrays.fill(
        slots,
        ShadowSlots.FRESH_STATES,
        ShadowSlots.FRESH_STATES + 2,
        ShadowMemory.FRESH * ShadowMemory.EACH_BYTE);
    space.blocks().activate();
  }

  public Machine machine() {
    return machine;
  }

  public ShadowRegisters registers() {
    return registers;
  }

  public VariableTable variables() {
    return variables;
  }

  public ShadowMemory memory() {
    return space.memory();
  }

  public HeapBlocks blocks() {
    return space.blocks();
  }

  public ShadowSpace newSpace() {
    return keep(new ShadowSpace(new ShadowMemory(chunks), new HeapBlocks(slots, random)));
  }

  public ShadowSpace fork(ShadowSpace parent) {
    return keep(new ShadowSpace(parent.memory().fork(), parent.blocks().fork()));
  }

  /** It must not be used again. */
  public void release(ShadowSpace ended) {
    if (spaces.remove(ended)) {
      ended.memory().release();
      ended.blocks().release();
    }
  }

  public void switchTo(ShadowSpace other) {
    if (!other.equals(space)) {
      chunks.evictAll();
      space = other;
      space.blocks().activate();
    }
  }

  /** Translates a segment's blocks. Any thread may call it. */
  public ShadowBlock[] translate(Timeline timeline) {
    ShadowBlock[] all = new ShadowBlock[timeline.blockCount()];
    Arrays.setAll(all, number -> translator.of(timeline.block(number)));
    return all;
  }

  /**
   * Once the machine has loaded a segment. {@link #run} returns before each run of a block that
   * {@code stops} at.
   */
  public void start(ShadowBlock[] blocks, IntPredicate stops, long time) {
    translations = blocks;
    startTime = time;
    links = machine.links.clone();
    for (int number = 0; number < blocks.length; number++) {
      ExecutableMemory.Code code = blocks[number].code;
      links[2 * number] = code == null || stops.test(number) ? exit : code.address();
    }
  }

  public boolean ranGo() {
    return translator.metGo();
  }

  /** The block that is running, or runs next. */
  public ShadowBlock translation() {
    return translations[machine.runs[machine.run]];
  }

  /** The instruction that is being interpreted, or else 0. */
  public int instruction() {
    return instruction;
  }

  /** That instruction's. */
  public long time() {
    return startTime + machine.runTicks[machine.run] + instruction;
  }

  /** Runs the next run, and any number of those before {@code endRun}. */
  public void run(int endRun) {
    ShadowBlock current = translation();
    long start = current.code == null ? 0 : current.code.address();
    int position = 0;
    do {
      if (start != 0) {
        slots[ShadowSlots.STOPPED_AT] = ShadowSlots.NOT_STOPPED;
        machine.executeInstrumented(links, start, endRun);
        takeRows();
        position = (int) slots[ShadowSlots.STOPPED_AT];
        if (position == ShadowSlots.NOT_STOPPED) {
          return;
        }
        current = translation();
      }
      start = interpret(current, position);
    } while (start != 0);
  }

  /** Returns where compiled code can go on, or 0 once the run is over. */
  private long interpret(ShadowBlock current, int position) {
    ExecutableMemory.Code code = current.code;
    instruction = position == 0 ? 0 : RecipeStep.instruction(current.steps[position]);
    for (int from = position; ; from = current.starts[instruction]) {
      interpreter.run(current, instruction, from);
      takeRows();
      int next = instruction + 1;
      if (next == current.block.instructionCount()) {
        instruction = 0;
        machine.run++;
        return 0;
      } else if (code != null
          && (slots[ShadowSlots.UNDEFINED] & current.registersFrom[next]) == 0
          && current.starts[next] > position) {
        instruction = 0;
        return code.address() + current.offsets[next];
      }
      instruction = next;
    }
  }

  private void takeRows() {
    if (machine.accesses.used != 0) {
      rowsReady.run();
      machine.accesses.clear();
    }
  }

  private ShadowSpace keep(ShadowSpace made) {
    spaces.add(made);
    return made;
  }

  @Override
  public void close() {
    try {
      spaces.forEach(each -> each.blocks().release());
      chunks.close();
      variables.close();
    } finally {
      Reference.reachabilityFence(routines);
    }
  }
}
