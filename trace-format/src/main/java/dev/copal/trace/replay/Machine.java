package dev.copal.trace.replay;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.jit.CompiledRuns;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs recipes to decode a segment. A load is predicted to find what the segment last read or wrote
 * at that address, kept in a shadow memory indexed by the address's low bits. Any other logged
 * value is predicted to be its site's previous one. The values come from those predictions and the
 * {@link Surprises}.
 *
 * <p>This is the state. {@link Interpreter} defines how steps change it, and on x86-64 Linux {@link
 * CompiledRuns} does the same several times faster.
 */
public final class Machine {
  public static final int SHADOW_MASK = (1 << 21) - 1;

  private static final int MOST_SITES = 1 << 23;
  private static final int MOST_STEPS = 1 << 24;
  private static final long MOST_STEPS_RUN = 1L << 32;

  /** After the slots come the registers as the latest rows gave them, to tell which ones change. */
  public static final int REPORTED = RecipeStep.SLOT_LIMIT;

  /** And after those, the variables of compiled code. */
  public static final int VARIABLES = REPORTED + Register.SLOTS;

  /** Last come the slots of a tool that instruments the replay. */
  public static final int TOOL_SLOTS = VARIABLES + CompiledRuns.VARIABLE_COUNT;

  public final long[] slots;
  public final byte[] shadow = new byte[SHADOW_MASK + Long.BYTES];
  public final Surprises surprises = new Surprises();
  public final Effects accesses = new Effects();
  public final Effects registerWrites = new Effects();

  public int[] runs = {};
  public int[] runTicks = {};
  Recipe[] recipes = {};

  /** For each block, two words: where its compiled code starts, and its first site's first word. */
  public long[] links = {};

  /** The run in progress, or the next one. */
  public int run;

  /** Otherwise compiled code makes no rows for reads. It counts from the next {@link #start}. */
  boolean withReads = true;

  private final Interpreter interpreter = new Interpreter(this);
  private final @Nullable CompiledRuns compiled = CompiledRuns.ifPossible(this);

  public Machine(int toolSlots) {
    slots = new long[TOOL_SLOTS + toolSlots];
  }

  /** Gets ready for a segment. */
  public void start(Timeline timeline, boolean detail) {
    runs = timeline.runs;
    runTicks = timeline.runTicks;

    run = 0;
    interpreter.reset();
    Arrays.fill(shadow, (byte) 0);
    link(timeline.blocks, detail);
    refuseEndless(timeline.runCount());
  }

  /** Lets loads be predicted from what the kernel wrote. */
  public static void remember(byte[] shadow, long address, byte[] bytes) {
    for (int done = 0; done < bytes.length; ) {
      int at = (int) (address + done) & SHADOW_MASK;
      int length = Math.min(bytes.length - done, SHADOW_MASK + 1 - at);
      System.arraycopy(bytes, done, shadow, at, length);
      done += length;
    }
  }

  /** Runs the run in progress up to, but without, one of its instructions. */
  void executeUpTo(int instruction) {
    interpreter.execute(instruction);
  }

  /** Runs at least one run, and on until {@code endRun} or until a batch of effects is full. */
  public void execute(int endRun) {
    do {
      int before = run;
      if (compiled != null && !interpreter.isInsideRun()) {
        compiled.execute(endRun);
      }
      if (run == before) {
        interpreter.execute(Integer.MAX_VALUE);
      }
    } while (run < endRun && !accesses.isFull() && !registerWrites.isFull());
  }

  /**
   * Like {@link #execute}, in code that a tool has instrumented. That code may stop at any step.
   *
   * @param toolLinks like {@link #links}, with the tool's code
   * @param start where to go on in the code of the run in progress
   */
  public void executeInstrumented(long[] toolLinks, long start, int endRun) {
    Objects.requireNonNull(compiled).execute(toolLinks, start, endRun);
  }

  /** Interprets one step of the run in progress, given how many sites the steps before it have. */
  public void interpret(long step, long constant, int sitesBefore) {
    interpreter.executeStep(step, constant, sitesBefore);
  }

  /** Whether compiled code can run here. */
  public boolean compiles() {
    return compiled != null;
  }

  /** Runs up to the last mark, and keeps no effects. */
  void pass(Marks marks) {
    while (marks.next < marks.used) {
      if (run >= marks.words[marks.next]) {
        marks.note(slots, accesses);
        continue;
      }
      accesses.clear();
      registerWrites.clear();
      int before = run;
      if (compiled != null && !interpreter.isInsideRun()) {
        compiled.pass(marks);
      }
      if (run == before) {
        interpreter.execute(Integer.MAX_VALUE);
      }
    }
  }

  private void refuseEndless(int runCount) {
    long longest = 0;
    for (Recipe recipe : recipes) {
      longest = Math.max(longest, recipe.stepCount);
    }
    if (longest * runCount > MOST_STEPS_RUN
        && Arrays.stream(runs, 0, runCount).mapToLong(n -> recipes[n].stepCount).sum()
            > MOST_STEPS_RUN) {
      throw new IllegalArgumentException("a segment runs too many steps");
    }
  }

  private void link(Block[] blocks, boolean detail) {
    recipes = new Recipe[blocks.length];
    links = new long[2 * blocks.length];
    int sites = 0;
    int mostRows = 0;
    int steps = 0;
    for (int number = 0; number < blocks.length; number++) {
      Recipe recipe = blocks[number].recipe(detail);
      recipes[number] = recipe;
      links[2 * number] = compiled == null ? 0 : compiled.entryOf(recipe, withReads);
      links[2 * number + 1] = Math.multiplyExact(sites, Surprises.WORDS);
      sites = Math.addExact(sites, recipe.sites);
      mostRows = Math.max(mostRows, recipe.rows);
      steps += recipe.stepCount;
      if (sites > MOST_SITES || steps > MOST_STEPS) {
        throw new IllegalArgumentException("a segment has too many sites or steps");
      }
    }
    surprises.start(sites);
    accesses.reserve(mostRows);
    registerWrites.reserve(mostRows);
  }
}
