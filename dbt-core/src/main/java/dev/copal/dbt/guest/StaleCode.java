package dev.copal.dbt.guest;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import java.util.function.Function;

/** Drops the translations that a change of mappings outdates. */
public final class StaleCode {
  private final CodeCaches caches;
  private final Function<Task, Injector> injectors;

  public StaleCode(CodeCaches caches, Function<Task, Injector> injectors) {
    this.caches = caches;
    this.injectors = injectors;
  }

  /** For a change that the table of a stopped thread's mappings has yet to follow. */
  public void before(Task task, Change change) {
    switch (change) {
      case Change.Mapped(Mapping m) -> drop(task, m.start(), m.end(), m.allows(Mapping.EXECUTE));
      case Change.Unmapped(long start, long end) -> drop(task, start, end);
      case Change.Moved(long start, long end, long to) -> {
        drop(task, to, to + end - start, hasCode(task.space(), start, end));
        drop(task, start, end);
      }
      case Change.Discarded(long start, long end) -> drop(task, start, end);
      case Change.Protected(long start, long end, int protection) ->
          drop(task, start, end, (protection & Mapping.EXECUTE) != 0);
      default -> {}
    }
  }

  public void drop(Task task, long start, long end) {
    drop(task, start, end, false);
  }

  /**
   * If the code cache has been shared since a fork, it cannot stay right for both processes, so
   * this one gets an empty cache of its own.
   */
  private void drop(Task task, long start, long end, boolean withCode) {
    AddressSpace space = task.space();
    if (!space.cache.isShared()) {
      space.cache.invalidate(start, end);
    } else if (withCode || hasCode(space, start, end)) {
      CodeCache own = caches.take(task.process.executable);
      try (Injector injector = injectors.apply(task)) {
        injector.replace(own);
      }
      space.cache.release();
      space.cache = own;
    }
  }

  public static boolean hasCode(AddressSpace space, long start, long end) {
    return space.mappings.within(start, end).stream().anyMatch(m -> m.allows(Mapping.EXECUTE));
  }
}
