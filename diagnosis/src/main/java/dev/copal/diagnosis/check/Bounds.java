package dev.copal.diagnosis.check;

import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.findings.Subject;
import dev.copal.diagnosis.shadow.HeapBlocks;
import dev.copal.diagnosis.shadow.ShadowBlock;
import dev.copal.diagnosis.shadow.ShadowListener.Reach;
import dev.copal.diagnosis.shadow.ShadowListener.Verdict;
import dev.copal.diagnosis.shadow.ShadowMemory;
import dev.copal.diagnosis.shadow.VariableTable;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.CodeKind;
import dev.copal.symbols.dwarf.FunctionScope;
import dev.copal.trace.model.Block;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Judges an access against the object that its pointer was made from, and failing that by its
 * address.
 */
final class Bounds {
  /** Who makes an access. */
  enum By {
    INSTRUCTION,
    /** A function or the kernel, for the program: it touches exactly the range. */
    CONTRACT,
    /** Likewise, but for the language's libraries. */
    CONTRACT_OF_RUNTIME
  }

  /**
   * A pointer that is farther from its object may have been made in a way that tags do not follow.
   */
  private static final long FARTHEST = 1 << 16;

  private static final int VECTOR_BYTES = 16;

  private static final long RECENT_TICKS = 10_000;

  /** A length can be garbage. */
  static final long LONGEST_RANGE = 1L << 36;

  private final CheckState state;
  private final Map<Long, Boolean> overruns = new HashMap<>();
  private final Map<Integer, Boolean> optimised = new HashMap<>();

  Bounds(CheckState state) {
    this.state = state;
  }

  /** Whether the range that a function or the kernel is given is wrong. */
  boolean isWrong(long address, long size, boolean write, long tag, int pointer, By by, long time) {
    return size != 0
        && judge(
                new Reach(
                    address,
                    size < 0 ? Long.MAX_VALUE / 2 : size,
                    write,
                    tag,
                    pointer,
                    false,
                    false),
                by,
                time)
            == Verdict.ERROR;
  }

  Verdict judge(Reach reach, By by, long time) {
    if (state.thread.arenaCall != 0) {
      return Verdict.FINE;
    }
    int row = state.blocks().withTag(reach.tag());
    Verdict verdict =
        row != HeapBlocks.NONE
            ? inBlock(row, reach, by, time)
            : switch (state.shadow.variables().withTag(reach.tag())) {
              case null -> Verdict.FINE;
              case VariableTable.Global global ->
                  inVariable(
                      reach,
                      by,
                      time,
                      new Subject(
                          Subject.Sort.GLOBAL,
                          global.name(),
                          global.start(),
                          global.size(),
                          reach.address() - global.start()),
                      global.size(),
                      global.exact(),
                      global.followsAnother());
              case VariableTable.Local local -> inFrame(reach, by, time, local, local.depth());
              case VariableTable.InFrame frame -> inFrame(reach, by, time, null, frame.depth());
            };
    return verdict == Verdict.ERROR || byAddress(reach, by, time) ? Verdict.ERROR : verdict;
  }

  private Verdict inBlock(int row, Reach reach, By by, long time) {
    HeapBlocks blocks = state.blocks();
    long offset = reach.address() - blocks.start(row);
    long size = blocks.size(row);
    boolean live = blocks.isLive(row);
    if (live && offset >= 0 && reach.size() <= size - offset) {
      return Verdict.FINE;
    } else if (live
        ? offset < -FARTHEST || offset > 2 * size + FARTHEST
        : offset < 0 || offset >= Math.max(1, size)) {
      return Verdict.UNSURE;
    } else if (live && isHarmless(reach, by, offset < size && offset + reach.size() > 0)) {
      return Verdict.FINE;
    }
    report(
        live ? FindingKind.HEAP_OVERFLOW : FindingKind.USE_AFTER_FREE,
        reach,
        time,
        () -> Sighting.OfBlock.of(blocks, row, true));
    return Verdict.ERROR;
  }

  private Verdict inFrame(
      Reach reach, By by, long time, VariableTable.@Nullable Local local, long depth) {
    long returnSlot = VariableTable.returnSlot(reach.tag(), reach.address());
    long start = returnSlot - depth;
    var subject =
        local == null
            ? new Subject(Subject.Sort.STACK, null, reach.address(), 0, 0)
            : new Subject(
                Subject.Sort.LOCAL, local.name(), start, local.size(), reach.address() - start);
    boolean inside =
        reach.address() >= start
            && reach.address() < (local == null ? returnSlot : start + local.size());
    if (state.memory().tag(returnSlot, Integer.BYTES) == VariableTable.frameId(reach.tag())) {
      return local != null
          ? inVariable(
              reach, by, time, subject, local.room(), local.exact(), local.followsAnother())
          : inside ? Verdict.FINE : Verdict.UNSURE;
    } else if (state.thread.smashedStack) {
      return Verdict.FINE;
    } else if (!inside) {
      return Verdict.UNSURE;
    }
    report(
        FindingKind.USE_AFTER_RETURN,
        reach,
        time,
        () -> new Sighting.OfDeadFrame(subject, returnSlot, reach.pointer()));
    return Verdict.ERROR;
  }

  /**
   * The address of a variable may also be the end of the one before it, or in optimised code a base
   * from which the compiler reaches another. So there an access outside needs more evidence than
   * its tag.
   */
  private Verdict inVariable(
      Reach reach,
      By by,
      long time,
      Subject variable,
      long room,
      boolean exact,
      boolean followsAnother) {
    long offset = variable.offset();
    if ((offset >= 0 && reach.size() <= room - offset)
        || state.shadow.variables().isDistrusted(reach.tag())) {
      return Verdict.FINE;
    }
    boolean startsInside = offset >= 0 && offset < variable.size();
    boolean wrong;
    boolean doubtful = false;
    if (offset < -FARTHEST || offset > 2 * room + FARTHEST) {
      return Verdict.UNSURE;
    } else if (isHarmless(reach, by, startsInside)) {
      return Verdict.FINE;
    } else if (exact) {
      wrong = offset >= 0 || !followsAnother || reach.direct();
    } else if (by != By.INSTRUCTION) {
      wrong = startsInside;
    } else {
      boolean fixed = reach.direct() && !reach.indexed();
      boolean nextElement =
          (fixed || reach.indexed()) && offset == room && variable.size() >= 2 * reach.size();
      boolean certain =
          (startsInside && reach.write()) || (!fixed && ranOver(reach, variable, time));
      wrong = certain || nextElement;
      doubtful = !certain;
      if (!wrong) {
        state.shadow.variables().distrust(reach.tag());
      }
    }
    if (!wrong) {
      return Verdict.UNSURE;
    }
    state.thread.smashedStack |= reach.write() && variable.sort() == Subject.Sort.LOCAL;
    var detail = new Sighting.OfVariable(variable, doubtful && reach.direct());
    report(FindingKind.VARIABLE_OVERFLOW, reach, time, () -> detail);
    return Verdict.ERROR;
  }

  /**
   * Whether the same instruction made the latest such access inside the variable, as in a loop that
   * runs over its end.
   */
  private boolean ranOver(Reach reach, Subject variable, long time) {
    long pc = state.shadow.translation().block().pcOf(state.shadow.instruction());
    return overruns.computeIfAbsent(
        pc,
        _ -> {
          Memory memory = state.program.recording().memory();
          int space = state.thread.id.space();
          return (reach.write()
                  ? memory.writes(
                      space, variable.start(), variable.size(), time - RECENT_TICKS, time)
                  : memory.reads(
                      space, variable.start(), variable.size(), time - RECENT_TICKS, time))
              .anyMatch(earlier -> earlier.tick().pc() == pc && variable.offset() >= 0);
        });
  }

  /** Fast code reads whole aligned words or vectors, and ignores what lies beyond its data. */
  private boolean isHarmless(Reach reach, By by, boolean overlaps) {
    if (by != By.INSTRUCTION || reach.write()) {
      return false;
    }
    ShadowBlock code = state.shadow.translation();
    if (reach.size() >= VECTOR_BYTES && code.scrutiny() == ShadowBlock.Scrutiny.RUNTIME) {
      return true;
    }
    return overlaps
        && reach.address() % reach.size() == 0
        && (reach.size() >= VECTOR_BYTES || mayBeOptimised(code.block()));
  }

  private boolean mayBeOptimised(Block block) {
    return optimised.computeIfAbsent(
        block.id(),
        _ -> {
          CodeAddress code = state.program.symbols().code(block, block.pc());
          List<FunctionScope> scopes =
              code == null || code.kind() != CodeKind.PROGRAM
                  ? List.of()
                  : code.file().scopesAt(code.elfAddress());
          return scopes.isEmpty() || scopes.getLast().mayBeOptimised();
        });
  }

  /**
   * Parts of the allocator that have no name run with their shadow, so only the program is judged
   * by address.
   */
  private boolean byAddress(Reach reach, By by, long time) {
    long allowed =
        state
            .memory()
            .lengthWithout(
                ShadowMemory.FREED, reach.address(), Math.min(reach.size(), LONGEST_RANGE));
    boolean byProgram =
        by == By.CONTRACT
            || (by == By.INSTRUCTION
                && state.shadow.translation().scrutiny() == ShadowBlock.Scrutiny.PROGRAM);
    if (allowed == Math.min(reach.size(), LONGEST_RANGE)
        || !byProgram
        || isHarmless(reach, by, allowed > 0)) {
      return false;
    }
    long first = reach.address() + allowed;
    boolean freed = allowed == 0 && state.memory().state(first) == ShadowMemory.FREED;
    report(
        freed ? FindingKind.USE_AFTER_FREE : FindingKind.HEAP_OVERFLOW,
        reach,
        time,
        () -> {
          int row =
              state
                  .blocks()
                  .search(
                      allowed > 0 ? reach.address() : first, freed || allowed > 0 ? 0 : Long.BYTES);
          return row == HeapBlocks.NONE
              ? new Sighting.OfNothing()
              : Sighting.OfBlock.of(state.blocks(), row, false);
        });
    return true;
  }

  private void report(FindingKind kind, Reach reach, long time, Supplier<Sighting.Detail> detail) {
    state.report(
        kind,
        reach.write() ? Deed.WRITES : Deed.READS,
        time,
        reach.address(),
        reach.size(),
        detail);
  }
}
