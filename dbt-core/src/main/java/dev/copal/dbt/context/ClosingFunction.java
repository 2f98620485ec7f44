package dev.copal.dbt.context;

import dev.copal.dbt.FunctionFinder;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.Task;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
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

  /**
   * A call under way. Its frame lies below {@code sp}, on a stack that ends at {@code stackEnd}.
   */
  private record OpenCall(Task task, AddressSpace space, long returnPc, long sp, long stackEnd) {}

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
    long sp = task.registers().get(Register.RSP);
    Mapping stack = task.space().mappings.at(sp);
    call =
        new OpenCall(
            task,
            task.space(),
            task.space().memory.readLong(sp),
            sp,
            stack == null ? sp : stack.end());
  }

  /** Whether that call has returned, or never will because its thread has ended or exec'd. */
  public boolean callIsOver() {
    return returned
        || (call != null && !(call.task().hasSpace() && call.task().space().equals(call.space())));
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
    if (call != null && task.equals(call.task())) {
      task.space().cache.watch(call.returnPc());
      // An exception or a longjmp passes the return address by, and is noticed once that has been
      // overwritten. Until then the thread may be on a handler's or a coroutine's stack.
      long sp = task.registers().get(Register.RSP);
      returned =
          sp > call.sp()
              && sp < call.stackEnd()
              && (task.pc() == call.returnPc()
                  || task.space().memory.readLong(call.sp()) != call.returnPc());
    }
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
