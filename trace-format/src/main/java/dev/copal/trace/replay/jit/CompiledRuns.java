package dev.copal.trace.replay.jit;

import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.Marks;
import dev.copal.trace.replay.Recipe;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Machine} through compiled recipes, which work on its arrays in place. They check no
 * bounds: {@code RecipeStep#isValid} keeps them within the slots, a {@code Timeline} within its
 * blocks, and linking reserves every site and row that a run can touch.
 */
public final class CompiledRuns {
  /** Variables in {@link Machine#slots}. Those up to {@link #END_RUN} are indexes into arrays. */
  static final int RUN = Machine.VARIABLES;

  static final int ACCESSES_USED = RUN + 1;
  static final int REGISTER_WRITES_USED = RUN + 2;
  static final int ACCESS_BYTES_USED = RUN + 3;
  static final int REGISTER_BYTES_USED = RUN + 4;
  static final int NEXT_MARK = RUN + 5;
  static final int LAST_MARK = RUN + 6;
  static final int END_RUN = RUN + 7;
  static final int ACCESSES_LIMIT = RUN + 8;
  static final int REGISTER_WRITES_LIMIT = RUN + 9;

  /** Where to start in the first run's code, or 0 for its beginning. */
  static final int START = RUN + 10;

  /** From here on: where each array is, in the order in which {@link #enter} passes them. */
  static final int SITES = RUN + 11;

  static final int SHADOW = SITES + 1;
  static final int RUNS = SITES + 2;
  static final int RUN_TICKS = SITES + 3;
  static final int LINKS = SITES + 4;
  static final int ENTRIES = SITES + 5;
  static final int ACCESSES = SITES + 6;
  static final int ACCESS_BYTES = SITES + 7;
  static final int REGISTER_WRITES = SITES + 8;
  static final int REGISTER_BYTES = SITES + 9;
  static final int MARKS = SITES + 10;
  static final int ARRAYS = 11;
  public static final int VARIABLE_COUNT = SITES + ARRAYS - RUN;

  private final Machine machine;
  private final RecipeCompiler compiler;
  private final MemorySegment entrance;

  private CompiledRuns(Machine machine, RecipeCompiler compiler) {
    this.machine = machine;
    this.compiler = compiler;
    entrance = MemorySegment.ofAddress(compiler.entrance.address());
  }

  public static @Nullable CompiledRuns ifPossible(Machine machine) {
    RecipeCompiler compiler = RecipeCompiler.ifPossible();
    return compiler == null ? null : new CompiledRuns(machine, compiler);
  }

  /** Makes one call that runs nothing, so that the first real one need not wait for the linker. */
  public static void prepare() {
    Machine idle = new Machine(0);
    CompiledRuns runs = ifPossible(idle);
    if (runs != null) {
      idle.runs = new int[1];
      idle.runTicks = new int[1];
      runs.execute(new long[] {runs.compiler.exit(), 0}, 0, 1);
    }
  }

  public long entryOf(Recipe recipe, boolean withReads) {
    return recipe.entry(compiler, withReads);
  }

  /** As {@link Machine#execute}, but it also stops before a block that was not compiled. */
  public void execute(int endRun) {
    execute(machine.links, 0, endRun);
  }

  /** See {@link Machine#executeInstrumented}. */
  public void execute(long[] links, long start, int endRun) {
    machine.slots[NEXT_MARK] = 0;
    machine.slots[LAST_MARK] = 0;
    enter(links, start, endRun, machine.slots);
  }

  /** Likewise up to the last mark, noting those before it. */
  public void pass(Marks marks) {
    machine.slots[NEXT_MARK] = marks.next;
    machine.slots[LAST_MARK] = (long) marks.used - Marks.WORDS;
    enter(machine.links, 0, (int) marks.words[marks.next], marks.words);
    marks.next = (int) machine.slots[NEXT_MARK];
  }

  private void enter(long[] links, long start, int endRun, long[] marks) {
    long[] slots = machine.slots;
    Effects accesses = machine.accesses;
    Effects registerWrites = machine.registerWrites;
    slots[RUN] = machine.run;

    slots[ACCESSES_USED] = accesses.used;
    slots[REGISTER_WRITES_USED] = registerWrites.used;
    slots[ACCESS_BYTES_USED] = accesses.wideUsed;
    slots[REGISTER_BYTES_USED] = registerWrites.wideUsed;
    slots[END_RUN] = endRun;
    slots[START] = start;
    try {
      Downcall.ENTER.invokeExact(
          entrance,
          MemorySegment.ofArray(slots),
          MemorySegment.ofArray(machine.surprises.sites),
          MemorySegment.ofArray(machine.shadow),
          MemorySegment.ofArray(machine.runs),
          MemorySegment.ofArray(machine.runTicks),
          MemorySegment.ofArray(links),
          MemorySegment.ofArray(machine.surprises.entries),
          MemorySegment.ofArray(accesses.rows),
          MemorySegment.ofArray(accesses.wide),
          MemorySegment.ofArray(registerWrites.rows),
          MemorySegment.ofArray(registerWrites.wide),
          MemorySegment.ofArray(marks));
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    } finally {
      Reference.reachabilityFence(this);
    }
    machine.run = (int) slots[RUN];

    accesses.used = (int) slots[ACCESSES_USED];
    registerWrites.used = (int) slots[REGISTER_WRITES_USED];
    accesses.wideUsed = (int) slots[ACCESS_BYTES_USED];
    registerWrites.wideUsed = (int) slots[REGISTER_BYTES_USED];
  }

  /** Linked when it is first used. */
  private static final class Downcall {
    static final MethodHandle ENTER = RecipeRoutines.caller(ARRAYS);
  }
}
