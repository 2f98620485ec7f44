package dev.copal.trace.replay;

import dev.copal.trace.replay.jit.ExecutableMemory;
import dev.copal.trace.replay.jit.RecipeCompiler;
import org.jspecify.annotations.Nullable;

/** A block's steps, ready to run. Each logged value that they take is a <em>site</em>. */
public final class Recipe {
  /** Pairs of words: see {@link RecipeStep}. */
  public final long[] steps;

  final int sites;

  /** The most rows that a run can make. */
  final int rows;

  /** Kept apart from the steps and the code, so that linking a segment touches only this object. */
  final int stepCount;

  private volatile long entry;
  private volatile long entryForWrites;

  // These keep the entries' memory mapped.
  private ExecutableMemory.@Nullable Code code;
  private ExecutableMemory.@Nullable Code codeForWrites;

  public Recipe(long[] steps) {
    this.steps = steps;

    int siteCount = 0;
    int rowCount = 0;
    for (int i = 0; i < steps.length; i += 2) {
      int kind = RecipeStep.kind(steps[i]);
      siteCount += RecipeStep.sites(steps[i]);
      rowCount +=
          kind == RecipeStep.READ_MASKED || kind == RecipeStep.WRITE_MASKED
              ? RecipeStep.size(steps[i])
              : 1;
    }
    stepCount = steps.length / 2;
    sites = siteCount;
    rows = rowCount;
  }

  /**
   * Where its machine code starts. That stays mapped for as long as this is reachable.
   *
   * @param withReads whether the code must make rows for reads of memory
   */
  public long entry(RecipeCompiler compiler, boolean withReads) {
    long known = withReads ? entry : entryForWrites;
    return known != 0 ? known : compileOnce(compiler, withReads);
  }

  private synchronized long compileOnce(RecipeCompiler compiler, boolean withReads) {
    if (withReads && entry == 0) {
      code = compiler.compile(this, true);
      entry = code.address();
    } else if (!withReads && entryForWrites == 0) {
      codeForWrites = compiler.compile(this, false);
      entryForWrites = codeForWrites.address();
    }
    return withReads ? entry : entryForWrites;
  }
}
