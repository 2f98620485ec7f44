package dev.copal.dbt.context;

import dev.copal.dbt.FunctionFinder;
import dev.copal.dbt.guest.Task;
import dev.copal.trace.model.Mapping;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The place in the guest's code that closes the window: the first call of the function of {@code
 * --until}, whose entries in each mapped file this knows, or the return of the call that opened it.
 */
public final class ClosingFunction {
  private record EntryPoint(int object, long offset) {}

  private final @Nullable FunctionFinder finder;
  private @Nullable OpenCall call;
  private boolean returned;
  private final Set<EntryPoint> entries = new HashSet<>();
  private final Set<EntryPoint> stubs = new HashSet<>();
  private boolean isIfunc;
  private @Nullable Task opener;
  private long openingPc;
  private boolean passing;
  private boolean reached;

  public ClosingFunction(@Nullable FunctionFinder finder) {
    this.finder = finder;
  }

  public void search(int object, String name, Path readable) {
    for (FunctionFinder.Code code :
        finder == null ? List.<FunctionFinder.Code>of() : finder.find(name, readable)) {
      switch (code.role()) {
        case ENTRY, PART -> entries.add(new EntryPoint(object, code.offset()));
        case STUB -> stubs.add(new EntryPoint(object, code.offset()));
        case RESOLVER -> isIfunc = true;
        case LOADER_HOOK -> {}
      }
    }
  }

  /** Exempts the call that a thread is at. The call that opens the window does not close it too. */
  public void except(Task task) {
    opener = task;
    openingPc = task.pc();
  }

  /** Makes the window end with the call whose first instruction a thread is at. */
  public void awaitReturn(Task task) {
    call = new OpenCall(task);
  }

  /** Whether that call has returned, or never will. */
  public boolean callIsOver() {
    return returned || (call != null && call.isAbandoned());
  }

  public boolean isEntry(int object, long offset) {
    EntryPoint entry = new EntryPoint(object, offset);
    return entries.contains(entry) || (isIfunc && stubs.contains(entry));
  }

  /**
   * Whether a thread is at the function. Call it whenever a thread is about to enter the code
   * cache.
   */
  public boolean stops(Task task) {
    passing = task.equals(opener) && task.pc() == openingPc;
    if (finder != null && !passing) {
      Mapping mapping = task.space().mappings.at(task.pc());
      reached = mapping != null && isEntry(mapping.object(), mapping.offsetOf(task.pc()));
    }
    returned |= call != null && call.hasEnded(task);
    return reached || returned;
  }

  /**
   * Notes that the thread has run since {@link #stops}, which uses up its exemption. A signal could
   * have come first, and then the thread returns to the same entry.
   */
  public void ran() {
    opener = passing ? null : opener;
  }

  public boolean wasReached() {
    return reached;
  }
}
