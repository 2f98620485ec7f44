package dev.copal.trace.replay.jit;

import static dev.copal.trace.model.Register.RAX;
import static dev.copal.trace.model.Register.RCX;
import static dev.copal.trace.model.Register.RDX;
import static dev.copal.trace.replay.jit.RecipeRoutines.ACCESS;
import static dev.copal.trace.replay.jit.RecipeRoutines.ORIGIN;
import static dev.copal.trace.replay.jit.RecipeRoutines.REGISTER_WRITE;
import static dev.copal.trace.replay.jit.RecipeRoutines.SHADOW;
import static dev.copal.trace.replay.jit.RecipeRoutines.SITES;
import static dev.copal.trace.replay.jit.RecipeRoutines.slot;

import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Interpreter;
import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.Recipe;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.Surprises;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Compiles a recipe to x86-64 code that does what {@link Interpreter} does. An interpreter spends
 * most of its time on branches that the CPU cannot predict; this has one such branch a run.
 */
public final class RecipeCompiler {
  /** The rare path of a site, written after the block. {@code size} is 0 unless it is a load's. */
  private record Miss(int jump, long resume, Operand site, int size) {}

  static final int PIECE_BYTES = 1 << 22;

  /** More than any step compiles to. */
  private static final int BYTES_OF_A_STEP = 1024;

  private static final int ROW_BYTES = Effects.WORDS * Long.BYTES;
  private static final Operand CELL = Operand.indexed(SHADOW, RAX, 0, 0);

  private final CodeBuffer code = new CodeBuffer();
  private final ArithmeticCompiler arithmetic = new ArithmeticCompiler(code, 0);
  private final List<Miss> misses = new ArrayList<>();
  private RecipeRoutines routines;
  final ExecutableMemory.Code entrance;

  private boolean reportsReads;
  private boolean reportsWrites;
  private int sitesTaken;

  /** Null where code cannot be compiled. */
  public static @Nullable RecipeCompiler ifPossible() {
    boolean wanted = !System.getProperty("copal.compileRecipes", "").equals("false");
    ExecutableMemory memory = wanted ? ExecutableMemory.map(PIECE_BYTES) : null;
    return memory == null ? null : new RecipeCompiler(memory);
  }

  /** Code that returns to Java at once. */
  public long exit() {
    return routines.exit;
  }

  private RecipeCompiler(ExecutableMemory memory) {
    routines = new RecipeRoutines(code, memory);
    entrance = new ExecutableMemory.Code(memory, routines.entrance);
  }

  /** A recipe that is left to the interpreter gets code that returns at once. */
  public ExecutableMemory.Code compile(Recipe recipe, boolean withReads) {
    long[] steps = recipe.steps;
    if (!canCompile(steps) || !makeRoom((steps.length / 2 + 1L) * BYTES_OF_A_STEP)) {
      return new ExecutableMemory.Code(routines.memory, routines.exit);
    }
    start(withReads, true);
    for (int i = 0; i < steps.length; i += 2) {
      step(steps[i], steps[i + 1]);
    }
    finish();
    return routines.memory.append(code.toArray());
  }

  /** Compiles a recipe with a tool's code among its steps. Null if it is too large. */
  public ExecutableMemory.@Nullable Code compile(
      Recipe recipe, boolean withRows, Instrumentation tool) {
    long[] steps = recipe.steps;
    if (!makeRoom((steps.length + 2L) * BYTES_OF_A_STEP)) {
      return null;
    }
    start(withRows, withRows);
    tool.start(code);
    for (int i = 0; i < steps.length; i += 2) {
      tool.beforeStep(i);
      if (!canCompile(steps[i])) {
        tool.stop();
        sitesTaken += RecipeStep.sites(steps[i]);
      } else if (RecipeStep.accessesMemory(steps[i])) {
        arithmetic.address(steps[i], steps[i + 1]);
        tool.beforeAccess();
        access(steps[i]);
      } else {
        step(steps[i], steps[i + 1]);
      }
    }
    tool.afterSteps();
    finish();
    tool.finish(routines.exit);
    return routines.memory.append(code.toArray());
  }

  private void start(boolean withReads, boolean withWrites) {
    reportsReads = withReads;
    reportsWrites = withWrites;
    sitesTaken = 0;
    misses.clear();
    code.start(routines.memory.next());
  }

  private void finish() {
    code.call(routines.nextRun);
    code.jumpToRegister(RAX);
    misses.forEach(this::miss);
  }

  private static boolean canCompile(long[] steps) {
    for (int i = 0; i < steps.length; i += 2) {
      if (!canCompile(steps[i])) {
        return false;
      }
    }
    return true;
  }

  private static boolean canCompile(long step) {
    return RecipeStep.accessesMemory(step)
        ? RecipeStep.kind(step) <= RecipeStep.STORE
            && Integer.bitCount(RecipeStep.size(step) % Long.BYTES) <= 1
        : ArithmeticCompiler.canCompile(step);
  }

  private boolean makeRoom(long bytes) {
    ExecutableMemory more =
        routines.memory.hasRoom(bytes) || bytes > PIECE_BYTES / 2
            ? null
            : ExecutableMemory.map(PIECE_BYTES);
    if (more != null) {
      routines = new RecipeRoutines(code, more);
    }
    return routines.memory.hasRoom(bytes);
  }

  private void step(long step, long constant) {
    switch (RecipeStep.kind(step)) {
      case RecipeStep.OBSERVE -> observe(RecipeStep.target(step));
      case RecipeStep.LOAD, RecipeStep.STORE -> {
        arithmetic.address(step, constant);
        access(step);
      }
      case RecipeStep.WROTE, RecipeStep.WROTE_IF_CHANGED -> report(step);
      default -> arithmetic.compile(step, constant);
    }
  }

  private void observe(int target) {
    code.load(RDX, site().plus(Long.BYTES));
    takeValue(0);
    code.store(slot(target), RDX);
  }

  /** The address is in rax. */
  private void access(long step) {
    boolean makesRow = RecipeStep.kind(step) == RecipeStep.LOAD ? reportsReads : reportsWrites;
    if (makesRow) {
      code.store(Operand.at(ACCESS, Long.BYTES), RAX);
    }
    for (int done = 0, slot = RecipeStep.target(step);
        done < RecipeStep.size(step);
        done += Long.BYTES, slot++) {
      int size = Math.min(RecipeStep.size(step) - done, Long.BYTES);
      if (done > 0) {
        code.loadAddress(RAX, Operand.at(RAX, Long.BYTES));
      }
      code.put(0x25); // and eax, ...
      code.put32(Machine.SHADOW_MASK);
      if (RecipeStep.kind(step) == RecipeStep.LOAD) {
        load(slot, size);
      } else {
        code.load(RDX, slot(slot), size);
        code.store(CELL, RDX, size);
      }
    }
    if (makesRow) {
      finishRow(
          step,
          ACCESS,
          RecipeStep.size(step),
          CompiledRuns.ACCESS_BYTES,
          CompiledRuns.ACCESS_BYTES_USED);
    }
  }

  private void load(int slot, int size) {
    code.load(RDX, CELL, size);
    takeValue(size);
    code.store(slot(slot), RDX);
  }

  /** Turns the prediction in rdx into the site's value. */
  private void takeValue(int size) {
    Operand site = site();
    code.withOperand(0x83, false, 5, site, 1); // sub
    code.put(1);
    int jump = code.jumpLaterIf(CodeBuffer.BELOW);
    misses.add(new Miss(jump, code.address(), site, size));
    code.store(site.plus(Long.BYTES), RDX);
    sitesTaken++;
  }

  private void miss(Miss miss) {
    code.land(miss.jump());
    code.loadAddress(RCX, miss.site());
    code.call(routines.takeSurprise);
    if (miss.size() > 0) {
      code.store(CELL, RDX, miss.size());
    }
    code.jump(miss.resume());
  }

  private void report(long step) {
    Register register = Register.at(RecipeStep.target(step));
    int unchanged = -1;
    if (RecipeStep.kind(step) == RecipeStep.WROTE_IF_CHANGED) {
      code.move(RAX, 0);
      for (int slot = register.slot(); slot < register.slot() + register.slots(); slot++) {
        code.load(RCX, slot(slot));
        code.withOperand(RecipeRoutines.XOR, true, RCX, slot(Machine.REPORTED + slot), 0);
        code.withRegisters(RecipeRoutines.OR, true, RAX, RCX);
      }
      unchanged = code.jumpLaterIf(CodeBuffer.EQUAL);
    }
    for (int slot = register.slot(); slot < register.slot() + register.slots(); slot++) {
      code.load(RDX, slot(slot));
      code.store(slot(Machine.REPORTED + slot), RDX);
    }
    if (register.size() < Long.BYTES) {
      code.load(RDX, slot(register.slot()), register.size());
    }
    code.storeConstant(Operand.at(REGISTER_WRITE, Long.BYTES), register.slot());
    finishRow(
        step,
        REGISTER_WRITE,
        register.size(),
        CompiledRuns.REGISTER_BYTES,
        CompiledRuns.REGISTER_BYTES_USED);
    if (unchanged >= 0) {
      code.land(unchanged);
    }
  }

  /** Adds the description and the value, which is in rdx unless it is wider than that. */
  private void finishRow(long step, int row, int size, int bytes, int bytesUsed) {
    if (size > Long.BYTES) {
      code.load(RDX, slot(bytesUsed));
      code.load(RAX, slot(bytes));
      int lanes = Math.ceilDiv(size, Long.BYTES);
      for (int lane = 0; lane < lanes; lane++) {
        code.load(RCX, slot(RecipeStep.target(step) + lane));
        code.store(Operand.indexed(RAX, RDX, 0, (long) lane * Long.BYTES), RCX);
      }
      code.loadAddress(RCX, Operand.at(RDX, (long) lanes * Long.BYTES));
      code.store(slot(bytesUsed), RCX);
    }
    code.store(Operand.at(row, 2L * Long.BYTES), RDX);
    code.loadAddress(RCX, Operand.at(ORIGIN, Interpreter.describe(step)));
    code.store(Operand.at(row, 0), RCX);
    code.loadAddress(row, Operand.at(row, ROW_BYTES));
  }

  private Operand site() {
    return Operand.at(SITES, (long) sitesTaken * Surprises.WORDS * Long.BYTES);
  }
}
