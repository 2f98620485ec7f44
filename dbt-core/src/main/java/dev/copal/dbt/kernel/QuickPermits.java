package dev.copal.dbt.kernel;

import static dev.copal.base.linux.Mman.MAP_ANONYMOUS;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Sizes;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.InheritedFilter;
import dev.copal.dbt.linux.OpenFile;
import dev.copal.dbt.linux.Proc;
import dev.copal.instrument.Layout;
import dev.copal.instrument.QuickCalls;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which system calls a thread makes as {@link QuickCalls}. A call earns its permit by being
 * repeated on a descriptor that cannot block, and loses it when that descriptor may have changed.
 *
 * <p>For quick calls the thread must run with no stops at system calls. It then leaves the cache by
 * a trap, and each other call costs a stop more. So that is done only while most calls are quick.
 */
public final class QuickPermits {
  /** What a call writes at its second argument, and whether its first is a descriptor. */
  private record Kind(long bytes, boolean onDescriptor) {}

  /** {@code descriptor} is 0 for a call that takes none. */
  private record Use(Task task, int number, int descriptor) {}

  private static final Kind FILLS = new Kind(QuickCalls.AS_RETURNED, true);
  private static final Kind SILENT = new Kind(0, true);
  private static final Kind ASKS = new Kind(0, false);
  private static final Map<Integer, Kind> KINDS =
      Map.ofEntries(
          Map.entry(Syscall.READ, FILLS),
          Map.entry(Syscall.PREAD64, FILLS),
          Map.entry(Syscall.RECVFROM, FILLS),
          Map.entry(Syscall.WRITE, SILENT),
          Map.entry(Syscall.WRITEV, SILENT),
          Map.entry(Syscall.PWRITE64, SILENT),
          Map.entry(Syscall.SENDTO, SILENT),
          Map.entry(Syscall.LSEEK, SILENT),
          Map.entry(Syscall.FSTAT, new Kind(Sizes.STAT, true)),
          Map.entry(Syscall.CLOCK_GETTIME, new Kind(Sizes.TIMESPEC, false)),
          Map.entry(Syscall.GETRUSAGE, new Kind(Sizes.RUSAGE, false)),
          Map.entry(Syscall.GETPID, ASKS),
          Map.entry(Syscall.GETPPID, ASKS),
          Map.entry(Syscall.GETTID, ASKS),
          Map.entry(Syscall.GETUID, ASKS),
          Map.entry(Syscall.GETEUID, ASKS));

  /** Looking into a descriptor costs as much as a few calls do. */
  private static final int REPEATS = 6;

  private static final int MOST_COUNTED = 4096;
  private static final int MOST_CREDIT = 32;
  private static final int F_SETFL = 4;
  private static final int FIONBIO = 0x5421;
  private static final int PR_SET_TSC = 26;

  private final RecorderContext context;
  private final SharedLog shared;
  private final Predicate<FileStatus> isMapped;
  private final Map<Use, Integer> counts = new HashMap<>();
  private final Map<Task, Set<Use>> permits = new HashMap<>();
  private boolean enabled;

  /** The thread whose permits translated code has. */
  private @Nullable Task listed;

  /** With {@code enabled} false, no call is quick. */
  public QuickPermits(RecorderContext context, Predicate<FileStatus> isMapped, boolean enabled) {
    this.context = context;
    this.isMapped = isMapped;
    this.enabled = enabled;
    shared = context.sharedLog();
  }

  /** Says whether a thread that is about to run may make quick calls, and tells translated code. */
  public boolean arm(Task task, boolean possible) {
    Set<Use> own = possible && task.quickCredit > 0 ? permits.get(task) : null;
    boolean quick = own != null && !own.isEmpty() && canTrap(task);
    shared.set(Layout.QUICK, quick ? 1 : 0);
    if (quick && own != null) {
      shared.set(Layout.QUICK_OVER, task.heldSignals.isEmpty() ? 0 : 1);
      shared.set(Layout.LEFT_AFTER_CALL, 0);
      list(task, own);
    }
    return quick;
  }

  /** A signal is waiting, which has to come before the thread's next call. */
  public void interrupt() {
    shared.set(Layout.QUICK_OVER, 1);
  }

  /** For a thread that has left the cache after it was armed. Whether it has just made a call. */
  public boolean left(Task task) {
    long bytes = shared.get(Layout.CALL_POINTER) - Layout.CALLS;
    credit(task, Math.ceilDiv((int) bytes, QuickCalls.HEADER_WORDS * Long.BYTES * 2) * 2);
    return shared.get(Layout.LEFT_AFTER_CALL) != 0;
  }

  /** Takes note of a call that the tracer is about to run. */
  void entering(Task task, GuestSyscall call) {
    Kind kind = call.i386 ? null : KINDS.get(call.number);
    if (kind == null) {
      credit(task, -1);
      revokeFor(call);
      return;
    }
    Use use = new Use(task, call.number, kind.onDescriptor() ? call.intArgument(0) : 0);
    credit(task, permits.getOrDefault(task, Set.of()).contains(use) ? 2 : -1);
    if (counts.size() == MOST_COUNTED) {
      revoke(_ -> true);
    }
    if (enabled && counts.merge(use, 1, Integer::sum) == REPEATS && qualifies(use, kind)) {
      Set<Use> own = permits.computeIfAbsent(task, _ -> new LinkedHashSet<>());
      if (own.size() < QuickCalls.MOST_PERMITS) {
        own.add(use);
        listed = null;
      }
    }
  }

  /** A call may take effect at any moment until it returns, so permits go at both ends. */
  void revokeFor(GuestSyscall call) {
    switch (call.number) {
      case Syscall.CLOSE -> revokeDescriptor(call.intArgument(0));
      case Syscall.DUP2, Syscall.DUP3 -> revokeDescriptor(call.intArgument(1));
      case Syscall.FCNTL -> revoke(_ -> call.intArgument(1) == F_SETFL);
      case Syscall.IOCTL -> revoke(_ -> call.intArgument(1) == FIONBIO);
      case Syscall.MMAP -> revoke(_ -> (call.arguments[3] & MAP_ANONYMOUS) == 0);
      case Syscall.RT_SIGACTION -> revoke(_ -> call.intArgument(0) == Signals.TRAP);
      case Syscall.CLOSE_RANGE, Syscall.EXECVE, Syscall.EXECVEAT, Syscall.SECCOMP ->
          revoke(_ -> true);
      case Syscall.PRCTL -> {
        enabled &= !call.isPrctl(PR_SET_TSC);
        revoke(_ -> true);
      }
      default -> {}
    }
  }

  private static void credit(Task task, int change) {
    task.quickCredit = Math.clamp((long) task.quickCredit + change, -MOST_CREDIT, MOST_CREDIT);
  }

  /** Threads of several processes may share their descriptors. */
  private void revokeDescriptor(int descriptor) {
    revoke(use -> use.descriptor() == descriptor);
  }

  private void revoke(Predicate<Use> doubtful) {
    if (counts.keySet().removeIf(doubtful)) {
      permits.values().removeIf(own -> own.removeIf(doubtful) && own.isEmpty());
      listed = null;
    }
  }

  private boolean qualifies(Use use, Kind kind) {
    int tid = use.task().tid;
    // A filter of the guest's own may go by a call's address. A trap would undo an ignored SIGTRAP.
    if (Proc.seccompFilters(tid) > InheritedFilter.count()
        || Proc.hasSignal(tid, "SigIgn", Signals.TRAP)) {
      return false;
    } else if (!kind.onDescriptor()) {
      return true;
    }
    OpenFile file = OpenFile.of(tid, use.descriptor());
    if (file == null || !file.neverBlocks()) {
      return false;
    }
    // A write to a mapped file changes memory.
    FileStatus status = FileStatus.of(file.path());
    return status != null && (!kind.equals(SILENT) || !isMapped.test(status));
  }

  /** A trap would unblock SIGTRAP and reset its handler. */
  private boolean canTrap(Task task) {
    return task.dispatch == null
        && !task.unsettled
        && !task.pace.atHandler
        && task.pace.deferred == 0
        && (context.ptrace().blockedSignals(task.tid) & Signals.bit(Signals.TRAP)) == 0;
  }

  private void list(Task task, Set<Use> own) {
    if (task.equals(listed)) {
      return;
    }
    listed = task;
    long address = Layout.PERMITS;
    for (Use use : own) {
      Kind kind = Objects.requireNonNull(KINDS.get(use.number()));
      long[] permit = {
        use.number(),
        kind.onDescriptor() ? Integer.toUnsignedLong(-1) : 0,
        use.descriptor(),
        kind.bytes(),
        // With flags or an address, it may write elsewhere.
        use.number() == Syscall.RECVFROM ? -1 : 0
      };
      for (long word : permit) {
        shared.set(address, word);
        address += Long.BYTES;
      }
    }
    shared.set(address, QuickCalls.END);
  }
}
