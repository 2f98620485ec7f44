package dev.copal.instrument;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.copal.trace.model.Block;
import dev.copal.x86.Lifter;
import dev.copal.x86.RepeatLifter;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Statement;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Translates guest code for one recording. It lifts a block to IR, plans what the block logs, gives
 * it an id, and emits machine code that runs and logs it. Not thread-safe.
 */
public final class Translator {
  /** An instruction with ah, bh, ch or dh has no REX prefix, so it cannot name these. */
  private static final int NEED_REX = 0xff00;

  private static final int[] BULK_SIZES = {Statement.LARGEST_ACCESS, Long.BYTES};
  private static final String WHOLE = "";

  /** The variant of a block that has no recipe. */
  private static final String COUNTED = "counted";

  private record Assisted(Block.Origin origin, ByteBuffer code, Object variant) {}

  /** How the tracer makes the record of one instruction. */
  private record Template(Block block, List<Capture> captures) {}

  private final Map<Assisted, Template> templates = new HashMap<>();
  private final Lifter lifter;
  private final LoggingPass logging = new LoggingPass();
  private final BlockRegistry registry = new BlockRegistry();
  private final Assembler assembler = new Assembler();
  private Style style = Style.FULL;
  private int vdso = -1;

  /**
   * A translator for one kind of CPU, described as for {@link Lifter}.
   *
   * @param derive whether to derive results where the IR can, or to log every one from the CPU
   */
  public Translator(int vectorBytes, boolean wideFarPointers, boolean derive) {
    lifter = new Lifter(vectorBytes, wideFarPointers, derive);
  }

  public Style style() {
    return style;
  }

  /** Sets the style of the translations from now on. Those of another must not be run again. */
  public void setStyle(Style style) {
    this.style = style;
  }

  /** Says which object is the vDSO, whose loads are {@link Inputs}. */
  public void setVdso(int object) {
    vdso = object;
  }

  /** Leaves the ids below one to the blocks of another trace. Call it before any other. */
  public void startIdsAt(int first) {
    registry.startAt(first);
  }

  /** What a run of an instruction of some code takes as its input, if anything. */
  public Inputs.@Nullable Entry inputOf(Block.Origin origin, Lifted instruction) {
    return Inputs.of(instruction, origin.object() == vdso);
  }

  /** The instructions of a block that has been translated. */
  public List<Lifted> lift(Block block) {
    List<Lifted> instructions = new ArrayList<>();
    byte[] code = block.code();
    for (int i = 0; i < block.instructionCount(); i++) {
      long pc = block.pcOf(i);
      instructions.add(Objects.requireNonNull(lifter.lift(code, (int) (pc - block.pc()), pc)));
    }
    return instructions;
  }

  /** Every block so far, by id. Entries never change once set. */
  public Block[] blocks() {
    return registry.byId();
  }

  /** The instructions of the block that some code starts with: none if the first is cut off. */
  public List<Lifted> lift(GuestCode code) {
    List<Lifted> instructions = new ArrayList<>();
    long pc = code.origin().pc();
    int offset = code.offset();
    int taken = reserved();
    while (instructions.size() < Block.MOST_INSTRUCTIONS) {
      Lifted next = lifter.lift(code.bytes(), offset, pc);
      if (next == null) {
        break;
      }
      taken |= taken(next);
      boolean special =
          style != Style.FULL
              && (inputOf(code.origin(), next) != null || Inputs.needFullRecording(next.decoded()));
      if (!instructions.isEmpty()
          && (special || standsAlone(next.control()) || !EmitContext.leavesEnough(taken))) {
        break;
      }
      instructions.add(next);
      // A store could change the very next instruction, which only a new block would notice.
      if (special
          || !(next.control() instanceof Control.Next)
          || (code.changeable() && writesMemory(next))
          || maySetTrapFlag(next)) {
        break;
      }
      offset += next.code().length;
      pc = next.nextPc();
    }
    return instructions;
  }

  /** Translates a block, or returns null if the code ends inside its first instruction. */
  public @Nullable Translation translate(GuestCode code, Translation.Placement placement) {
    return translate(code, lift(code), placement, false);
  }

  /**
   * Likewise for no more than some instructions, and one element of a {@code rep} if a thread with
   * the trap flag is to run it. An indirect branch leaves the cache.
   */
  public @Nullable Translation translateSteps(
      GuestCode code, int most, Translation.Placement placement) {
    return translate(code, lift(code).stream().limit(most).toList(), placement, true);
  }

  private @Nullable Translation translate(
      GuestCode code,
      List<Lifted> instructions,
      Translation.Placement placement,
      boolean singleStep) {
    if (instructions.isEmpty()) {
      return null;
    }
    Lifted last = instructions.getLast();
    int taken = reserved();
    for (Lifted instruction : instructions) {
      taken |= taken(instruction);
    }
    LoggingPass.Plan plan = plan(instructions);
    Block block = define(code.origin(), instructions, BlockRegistry.exit(last.control()), plan);
    BlockEmitter emitter =
        new BlockEmitter(assembler, placement, style, instructions.size(), singleStep);
    if (code.changeable() && !singleStep) {
      emitter.checkUnchanged(block.pc(), block.code());
    }
    Inputs.Entry input = style == Style.FULL ? null : inputOf(code.origin(), last);
    if (style == Style.LIGHT && Inputs.needFullRecording(last.decoded())) {
      emitter.leave(CacheExit.NEEDS_FULL);
    } else if (input != null) {
      emitter.input(block, last, input, plan, taken);
    } else if (last.control() instanceof Control.Repeat && !style.logsEffects) {
      LightRepeatEmitter.emit(emitter, last, style, taken);
    } else if (last.control() instanceof Control.Repeat) {
      List<RepeatEmitter.Round> rounds = rounds(code.origin(), last);
      new RepeatEmitter(emitter, last, taken)
          .emit(singleStep ? List.of(rounds.getLast()) : rounds, block, plan.captures().getFirst());
    } else if (standsAlone(last.control())) {
      emitter.assisted(last, taken);
      return emitter.finish(block, last);
    } else if (style.logsEffects) {
      emitter.body(block, instructions, plan, taken);
    } else {
      new LightEmitter(emitter, style, instructions).emit(block, taken);
    }
    return emitter.finish(block, null);
  }

  private LoggingPass.Plan plan(List<Lifted> instructions) {
    return style.logsEffects
        ? logging.plan(instructions, true)
        : new LoggingPass.Plan(
            new long[0], Collections.nCopies(instructions.size(), List.<Capture>of()), 1);
  }

  private Block define(
      Block.Origin origin, List<Lifted> instructions, Block.Exit exit, LoggingPass.Plan plan) {
    return registry.define(origin, instructions, exit, style.logsEffects ? WHOLE : COUNTED, plan);
  }

  /** The register that no block can borrow. */
  private int reserved() {
    return style.countsInRegister() ? 1 << (Register.R11 - Register.RAX) : 0;
  }

  /**
   * The block that consists of another's first instructions, for a run that stopped after those.
   * Its record is the start of the other's.
   */
  public Block prefix(Block block, int count) {
    List<Lifted> instructions = lift(block).subList(0, count);
    return define(block.origin(), instructions, Block.Exit.NEXT, plan(instructions));
  }

  /**
   * The record of an assisted instruction that has just run. That is one, such as {@code syscall}
   * or {@code xsave}, for which translated code logs nothing and the tracer makes the record.
   *
   * @param accesses of an xsave area; empty for other instructions
   * @param read gives the 8 bytes at an offset of that area, as the instruction found them
   * @param written likewise, as it left them
   */
  public long[] complete(
      Block.Origin origin,
      Lifted assisted,
      List<Lifter.StateAccess> accesses,
      long[] registers,
      LongUnaryOperator read,
      LongUnaryOperator written) {
    return !(assisted.control() instanceof Control.StateTransfer)
        ? record(origin, assisted, WHOLE, registers)
        : record(
            origin, lifter.stateTransfer(assisted, accesses), accesses, registers, read, written);
  }

  /** The record that ends a {@code rep} instruction, or the part of it that has run. */
  public long[] endRepeat(Block.Origin origin, Lifted repeat, long[] registers) {
    return record(origin, repeat, WHOLE, registers);
  }

  /**
   * The record of what a gather or scatter did before it faulted, or null if it did no element.
   *
   * @param enabled the value of {@link Layout#ENABLED_ELEMENTS}
   */
  public long @Nullable [] elementsDone(
      Block.Origin origin, Lifted faulted, long enabled, long[] registers) {
    long done = GatherProgress.done(faulted, enabled, registers);
    return done == 0 ? null : record(origin, GatherProgress.only(faulted, done), done, registers);
  }

  private long[] record(Block.Origin origin, Lifted instruction, Object variant, long[] registers) {
    LongUnaryOperator noArea =
        _ -> {
          throw new IllegalArgumentException("only the xsave family has an area");
        };
    return record(origin, instruction, variant, registers, noArea, noArea);
  }

  private long[] record(
      Block.Origin origin,
      Lifted instruction,
      Object variant,
      long[] registers,
      LongUnaryOperator read,
      LongUnaryOperator written) {
    Template template =
        templates.computeIfAbsent(
            new Assisted(origin, ByteBuffer.wrap(instruction.code()), variant),
            _ -> template(origin, instruction, variant));
    long[] record = new long[template.block().logWords()];
    record[0] = template.block().id();
    long start =
        instruction.control() instanceof Control.StateTransfer state
            ? state.area().displacement()
            : 0;
    for (Capture capture : template.captures()) {
      switch (capture) {
        case Capture.RegisterAfter c ->
            record[c.word()] = registers[Slots.of(c.register(), c.lane())];
        case Capture.MemoryBefore c ->
            fill(record, c.word(), c.address().displacement() - start, c.size(), read);
        case Capture.MemoryAfter c ->
            fill(record, c.word(), c.address().displacement() - start, c.size(), written);
        case Capture.ConditionBefore _, Capture.Masked _ ->
            throw new IllegalArgumentException("only translated code can log " + capture);
      }
    }
    return record;
  }

  private Template template(Block.Origin origin, Lifted instruction, Object variant) {
    List<Lifted> one = List.of(instruction);
    LoggingPass.Plan plan = logging.plan(one, true);
    Block.Exit exit = BlockRegistry.exit(instruction.control());
    return new Template(
        registry.define(origin, one, exit, variant, plan), plan.captures().getFirst());
  }

  private static void fill(
      long[] record, int word, long offset, int size, LongUnaryOperator memory) {
    for (int done = 0; done < size; done += Long.BYTES) {
      record[word++] = memory.applyAsLong(offset + done);
    }
  }

  private List<RepeatEmitter.Round> rounds(Block.Origin origin, Lifted repeat) {
    List<RepeatEmitter.Round> rounds = new ArrayList<>();
    if (RepeatLifter.hasBulkRounds(repeat.decoded())) {
      for (int size : BULK_SIZES) {
        rounds.add(round(origin, size, lifter.bulkRound(repeat, size)));
      }
    }
    rounds.add(round(origin, 0, lifter.round(repeat)));
    return rounds;
  }

  private RepeatEmitter.Round round(Block.Origin origin, int size, Lifted lifted) {
    LoggingPass.Plan plan = logging.plan(List.of(lifted), false);
    Block block = registry.define(origin, List.of(lifted), Block.Exit.REPEAT, size, plan);
    return new RepeatEmitter.Round(size, lifted, block, plan.captures().getFirst());
  }

  private static boolean standsAlone(Control control) {
    return switch (control) {
      case Control.Syscall _,
          Control.Trap _,
          Control.Repeat _,
          Control.StateTransfer _,
          Control.Undecodable _,
          Control.Unsupported _ ->
          true;
      default -> false;
    };
  }

  /** The tracer takes over before the next instruction, which therefore starts a block. */
  private static boolean maySetTrapFlag(Lifted instruction) {
    int mnemonic = instruction.decoded().getMnemonic();
    return mnemonic == Mnemonic.POPF || mnemonic == Mnemonic.POPFQ;
  }

  private static boolean writesMemory(Lifted instruction) {
    return instruction.statements().stream()
        .anyMatch(
            statement ->
                statement instanceof Statement.Store
                    || (statement instanceof Statement.MaskedAccess masked && masked.write())
                    || (statement instanceof Statement.ElementAccess element && element.write()));
  }

  /** The registers that a block with this instruction cannot borrow. */
  private static int taken(Lifted lifted) {
    Instruction instruction = lifted.decoded();
    boolean highByte = false;
    for (int i = 0; i < instruction.getOpCount(); i++) {
      int register = instruction.getOpRegister(i);
      highByte |=
          instruction.getOpKind(i) == OpKind.REGISTER
              && register >= Register.AH
              && register <= Register.BH;
    }
    return lifted.generalRegisters()
        | (highByte && instruction.hasOpKind(OpKind.MEMORY) ? NEED_REX : 0);
  }
}
