package dev.copal.dbt.context;

import dev.copal.dbt.FunctionFinder;
import dev.copal.dbt.guest.Task;
import dev.copal.trace.model.Mapping;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Knows the entries of the function at which the window closes. */
public final class Until {
  private record Entry(int object, long offset) {}

  private final @Nullable FunctionFinder finder;
  private final Set<Entry> entries = new HashSet<>();
  private final Set<Entry> stubs = new HashSet<>();
  private boolean byStubs;
  private @Nullable Task opener;
  private long openingPc;
  private boolean passing;
  private boolean reached;

  public Until(@Nullable FunctionFinder finder) {
    this.finder = finder;
  }

  public void search(int object, String name, Path readable) {
    for (FunctionFinder.Code code :
        finder == null ? List.<FunctionFinder.Code>of() : finder.find(name, readable)) {
      switch (code.role()) {
        case ENTRY, PART -> entries.add(new Entry(object, code.offset()));
        case STUB -> stubs.add(new Entry(object, code.offset()));
        case RESOLVER -> byStubs = true;
        case LOADER_HOOK -> {}
      }
    }
  }

  /** The call that opens the window does not close it too. */
  public void except(Task task) {
    opener = task;
    openingPc = task.pc();
  }

  public boolean isEntry(int object, long offset) {
    Entry entry = new Entry(object, offset);
    return entries.contains(entry) || (byStubs && stubs.contains(entry));
  }

  /** To be asked whenever a thread is about to enter the code cache. */
  public boolean stops(Task task) {
    passing = task.equals(opener) && task.pc() == openingPc;
    if (finder != null && !passing) {
      Mapping mapping = task.space().mappings.at(task.pc());
      reached = mapping != null && isEntry(mapping.object(), mapping.offsetOf(task.pc()));
    }
    return reached;
  }

  /** The thread has run from there, which a signal could have kept it from. */
  public void ran() {
    opener = passing ? null : opener;
  }

  public boolean wasReached() {
    return reached;
  }
}
