package dev.copal.instrument;

import dev.copal.trace.model.Flags;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides what a block logs when it runs: what it loads, and the results that the IR leaves to the
 * CPU. Everything else goes into the block's recipe, by which a replay derives it from those. For
 * example, {@code add rax, [rbx]} logs only the 8 bytes that it loads. Their address, the sum and
 * the flags are derived.
 */
final class LoggingPass {
  /**
   * What became of a block.
   *
   * @param captures for each instruction
   * @param words of a run's record
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  record Plan(long[] recipe, List<List<Capture>> captures, int words) {}

  /** Records are padded to this, so that a log's length bounds the instructions in it. */
  private static final int INSTRUCTIONS_PER_WORD = 4;

  private static final long CARRY = 1;

  private final RecipeWriter out = new RecipeWriter();
  private final Map<Reg, Statement.Certainty> written = new LinkedHashMap<>();

  /** Plans a block. The rounds of a {@code rep} change registers without reporting them. */
  Plan plan(List<Lifted> instructions, boolean reportRegisters) {
    List<List<Capture>> captures = new ArrayList<>(instructions.size());
    out.startBlock();
    for (Lifted instruction : instructions) {
      out.startInstruction(captures.size());
      written.clear();
      List<Statement> statements = instruction.statements();
      for (int i = 0; i < statements.size(); i++) {
        statement(statements.get(i), statements.get(Math.min(i + 1, statements.size() - 1)));
      }
      if (reportRegisters) {
        written.forEach(this::report);
      }
      captures.add(out.captures);
    }
    int padded = Math.ceilDiv(instructions.size(), INSTRUCTIONS_PER_WORD);
    return new Plan(out.recipe(), captures, Math.max(out.words(), padded));
  }

  private void statement(Statement statement, Statement next) {
    int keptSlots = out.nextSlot;
    out.detail = false;
    switch (statement) {
      case Statement.Let let -> {
        int slot = out.allocate(1);
        keptSlots = out.nextSlot;
        out.temporaries[let.temporary().number()] = out.compute(let.value(), slot, Long.SIZE);
      }
      case Statement.Load load -> {
        int first = destination(load, next);
        keptSlots = load.into().isEmpty() ? keptSlots : out.nextSlot;
        load(load, first);
      }
      case Statement.Store store -> store(store);
      case Statement.MaskedAccess access -> masked(access);
      case Statement.ElementAccess access -> {
        int address = out.sum(out.address(access.address()), RecipeWriter.ANYWHERE, Long.SIZE);
        int enabled = out.slot(access.enabled());
        int size = access.size();
        reportMasked(access.write(), out.slot(access.value()), address, enabled, size, size);
      }
      case Statement.Put put -> {
        for (int lane = 0; lane < put.lanes().size(); lane++) {
          out.compute(put.lanes().get(lane), Slots.of(put.register(), lane), Long.SIZE);
        }
        written.put(put.register(), put.certainty());
      }
      case Statement.SetFlags flags -> setFlags(flags);
      case Statement.MergeFlags flags -> {
        out.detail = (flags.mask() & ~Flags.ARITHMETIC) == 0;
        mergeFlags(
            flags.value() instanceof Value.Result result
                ? out.observe(result, RecipeWriter.ANYWHERE, flags.mask())
                : out.slot(flags.value()),
            flags.mask());
      }
    }
    out.nextSlot = keptSlots;
  }

  /** A load that is only put into a register goes straight there. */
  private int destination(Statement.Load load, Statement next) {
    int lanes = lanes(load.size());
    return !load.into().isEmpty()
            && next instanceof Statement.Put put
            && put.lanes().size() >= lanes
            && put.lanes().subList(0, lanes).equals(load.into())
        ? Slots.of(put.register(), 0)
        : out.allocate(lanes);
  }

  private void load(Statement.Load load, int first) {
    int lanes = lanes(load.size());
    RecipeWriter.Sum address = out.address(load.address());
    Reg landsIn = load.landsIn();
    if (landsIn == null) {
      out.capture(lanes, word -> new Capture.MemoryBefore(word, load.address(), load.size()));
    } else {
      for (int i = 0; i < lanes; i++) {
        int lane = i;
        out.capture(1, word -> new Capture.RegisterAfter(word, landsIn, lane));
      }
    }
    for (int lane = 0; lane < load.into().size(); lane++) {
      out.temporaries[load.into().get(lane).number()] = first + lane;
    }
    access(RecipeStep.LOAD, first, address, load.size());
  }

  private void store(Statement.Store store) {
    int lanes = lanes(store.size());
    int first;
    if (store.lanes().isEmpty()) {
      out.capture(lanes, word -> new Capture.MemoryAfter(word, store.address(), store.size()));
      first = observeBytes(store.size());
    } else {
      first = inARow(store.lanes());
    }
    access(RecipeStep.STORE, first, out.address(store.address()), store.size());
  }

  /** The first of consecutive slots that hold the values. */
  private int inARow(List<Value> values) {
    int[] slots = new int[values.size()];
    boolean consecutive = true;
    for (int i = 0; i < slots.length; i++) {
      slots[i] = out.slot(values.get(i));
      consecutive &= slots[i] == slots[0] + i;
    }
    if (consecutive) {
      return slots[0];
    }
    int first = out.allocate(slots.length);
    for (int i = 0; i < slots.length; i++) {
      out.sum(new RecipeWriter.Sum(slots[i], RecipeStep.ZERO, 0, 0), first + i, Long.SIZE);
    }
    return first;
  }

  private void masked(Statement.MaskedAccess access) {
    out.capture(1 + lanes(access.size()), word -> new Capture.Masked(word, access));
    int mask = out.observe(RecipeWriter.ANYWHERE, -1L);
    int first = observeBytes(access.size());
    int address = out.sum(out.address(access.address()), RecipeWriter.ANYWHERE, Long.SIZE);
    reportMasked(access.write(), first, address, mask, access.size(), access.elementSize());
  }

  private void reportMasked(
      boolean write, int first, int address, int mask, int size, int elementSize) {
    int kind = write ? RecipeStep.WRITE_MASKED : RecipeStep.READ_MASKED;
    int scale = Integer.numberOfTrailingZeros(elementSize);
    out.add(
        RecipeStep.withSize(RecipeStep.of(kind, first, address, mask, scale, Long.SIZE), size), 0);
  }

  private int observeBytes(int size) {
    int first = out.allocate(lanes(size));
    for (int lane = 0; lane < lanes(size); lane++) {
      out.observe(first + lane, Slots.lowBytes(size - lane * Long.BYTES));
    }
    return first;
  }

  private void access(int kind, int first, RecipeWriter.Sum address, int size) {
    int bits = Math.min(size, Long.BYTES) * Byte.SIZE;
    long recipeStep = RecipeStep.of(kind, first, address.a(), address.b(), address.scale(), bits);
    out.add(RecipeStep.withSize(recipeStep, size), address.constant());
  }

  private void setFlags(Statement.SetFlags flags) {
    out.detail = true;
    int kind =
        switch (flags.rule()) {
          case SUM, INCREMENT -> RecipeStep.FLAGS_OF_SUM;
          case DIFFERENCE, DECREMENT -> RecipeStep.FLAGS_OF_DIFFERENCE;
          case RESULT -> RecipeStep.FLAGS_OF_RESULT;
        };
    boolean keepsCarry =
        flags.rule() == Statement.FlagRule.INCREMENT
            || flags.rule() == Statement.FlagRule.DECREMENT;
    int before = keepsCarry ? out.compute(Reg.FLAGS.value(), out.allocate(1), Long.SIZE) : 0;
    out.operation(kind, flags.left(), flags.right(), Register.RFLAGS, flags.bits());
    mergeFlags(before, keepsCarry ? CARRY : 0);
  }

  private void mergeFlags(int from, long mask) {
    if (mask != 0) {
      out.add(
          RecipeStep.of(RecipeStep.MERGE, Register.RFLAGS, Register.RFLAGS, from, 0, Long.SIZE),
          mask);
    }
    written.put(Reg.FLAGS, Statement.Certainty.WRITTEN);
  }

  private void report(Reg register, Statement.Certainty certainty) {
    int kind =
        certainty == Statement.Certainty.WRITTEN ? RecipeStep.WROTE : RecipeStep.WROTE_IF_CHANGED;
    out.detail = true;
    out.add(RecipeStep.of(kind, Slots.of(register, 0), 0, 0, 0, Long.SIZE), 0);
  }

  private static int lanes(int size) {
    return Math.ceilDiv(size, Long.BYTES);
  }
}
