package dev.copal.program.calls;

import dev.copal.symbols.FunctionStarts;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.FunctionMap;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The functions of the files that a program loads while it is recorded. With them the recorder
 * notes every transfer that {@link BlockRole#leadsAway} could find important later. Thread-safe.
 */
public final class LoadedFunctions implements FunctionMap {
  private final Predicate<String> watched;
  private final Map<Integer, FunctionStarts> byObject = new ConcurrentHashMap<>();

  /** Calls of the functions with {@code watched} names are all kept, with their arguments. */
  public LoadedFunctions(Predicate<String> watched) {
    this.watched = watched;
  }

  /** Takes an ELF object, before any of its code runs. */
  public void add(int object, MemorySegment contents, @Nullable MemorySegment debugFile) {
    byObject.put(object, new FunctionStarts(contents, debugFile, watched));
  }

  @Override
  public Jump classify(Block from, Block to) {
    boolean indirect = from.exit() == Block.Exit.INDIRECT_JUMP;
    if (from.exit() == Block.Exit.BRANCH && to.pc() == from.endPc()) {
      return Jump.INSIDE;
    }
    FunctionStarts there = byObject.get(to.origin().object());
    long offset = to.origin().offset();
    if ((indirect && BlockRoles.leavesThroughRip(from)) || (there != null && there.isPlt(offset))) {
      return Jump.TO_FUNCTION;
    } else if (there == null || !there.isStart(offset)) {
      return indirect ? Jump.UNKNOWN : Jump.INSIDE;
    }
    boolean loops =
        from.origin().object() == to.origin().object()
            && there.holds(offset, from.origin().offset());
    return loops ? Jump.INSIDE : Jump.TO_FUNCTION;
  }

  @Override
  public boolean isWatched(Block entry) {
    FunctionStarts functions = byObject.get(entry.origin().object());
    return functions != null && functions.isChosen(entry.origin().offset());
  }
}
