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

  private volatile ExecutableMemory.@Nullable Code compiled;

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
    sites = siteCount;
    rows = rowCount;
  }

  /** Where its machine code starts. That stays mapped for as long as this is reachable. */
  public long entry(RecipeCompiler compiler) {
    ExecutableMemory.Code code = compiled;
    return (code != null ? code : compileOnce(compiler)).address();
  }

  private synchronized ExecutableMemory.Code compileOnce(RecipeCompiler compiler) {
    ExecutableMemory.Code code = compiled;
    if (code == null) {
      code = compiler.compile(this);
      compiled = code;
    }
    return code;
  }
}
