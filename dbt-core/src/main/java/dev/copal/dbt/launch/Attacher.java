package dev.copal.dbt.launch;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.GuestProcess;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.InheritedFilter;
import dev.copal.dbt.linux.Policy;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Trampoline;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes hold of a process that is running, with all of its threads. */
public final class Attacher {
  private static final int MOST_TRAMPOLINE_BYTES = 16 << 20;

  private final Ptrace ptrace;
  private final Tasks tasks;
  private final int self = (int) ProcessHandle.current().pid();

  public Attacher(Ptrace ptrace, Tasks tasks) {
    this.ptrace = ptrace;
    this.tasks = tasks;
  }

  /**
   * Returns the process. Every thread is then stopped, or in the kernel and about to stop. If this
   * throws, nothing has been touched.
   *
   * @param notices hears of each descendant that is left out
   */
  public GuestProcess attach(int pid, boolean withDescendants, Consumer<String> notices) {
    GuestProcess first = seize(pid, 0);
    Set<Integer> tried = new HashSet<>(Set.of(pid, self));
    // A thread or a child that was being made meanwhile shows only once its maker has stopped.
    for (int before = 0; before != tasks.all().size(); ) {
      before = tasks.all().size();
      List.copyOf(tasks.all()).forEach(tasks::waitWhileRunning);
      tasks.all().stream()
          .map(task -> task.process)
          .distinct()
          .toList()
          .forEach(this::seizeThreads);
      for (ProcessHandle child : withDescendants ? descendantsOf(pid) : List.<ProcessHandle>of()) {
        if (tried.add((int) child.pid()) && !isTracedByUs((int) child.pid())) {
          seizeChild(child, notices);
        }
      }
    }
    tasks.all().stream().map(task -> task.process.pid).distinct().forEach(Attacher::defuseDetours);
    return first;
  }

  /** Those of a recorder that was killed would take our memory for that recorder's. */
  private static void defuseDetours(int pid) {
    List<Proc.Region> regions = Proc.maps(pid);
    if (regions.stream().noneMatch(region -> region.start() == Layout.DATA)) {
      return;
    }
    try (Descriptor memory = Descriptor.open(Proc.path(pid, "mem"), true)) {
      for (Proc.Region region : regions) {
        long size = region.end() - region.start();
        if (memory != null
            && region.inode() == 0
            && region.permissions().equals("r-xp")
            && size <= MOST_TRAMPOLINE_BYTES) {
          Trampoline.defuse(
              region.start(), memory.read(region.start(), (int) size), memory::read, memory::write);
        }
      }
    }
  }

  private static List<ProcessHandle> descendantsOf(int pid) {
    return ProcessHandle.of(pid).stream().flatMap(ProcessHandle::descendants).toList();
  }

  private void seizeChild(ProcessHandle child, Consumer<String> notices) {
    int pid = (int) child.pid();
    try {
      seize(pid, child.parent().map(parent -> (int) parent.pid()).orElse(0));
    } catch (RecordingFailure refused) {
      if ("ZX".indexOf(Proc.state(pid, pid)) < 0) {
        notices.accept(String.valueOf(refused.getMessage()));
      }
    }
  }

  private GuestProcess seize(int pid, int parentPid) {
    String obstacle = obstacle(pid);
    long result = obstacle == null ? ptrace.seize(pid) : 0;
    if (obstacle != null || result < 0) {
      throw new RecordingFailure(
          "cannot attach to process %d: %s"
              .formatted(pid, obstacle != null ? obstacle : Policy.HERE.whyNoAttaching(pid)));
    }
    GuestProcess process = new GuestProcess(pid);
    process.parentPid = parentPid;
    process.executable = Descriptor.readLink(Proc.path(pid, "exe"));
    process.arguments = Proc.commandLine(pid);
    add(pid, process);
    return process;
  }

  /** One that a seized thread has just made is traced already, and its maker reports it. */
  private void seizeThreads(GuestProcess process) {
    for (int tid : Proc.threads(process.pid)) {
      if (tasks.get(tid) == null && ptrace.seize(tid) == 0) {
        add(tid, process);
      }
    }
  }

  private void add(int tid, GuestProcess process) {
    tasks.add(new Task(tid, process));
    try {
      ptrace.interrupt(tid);
    } catch (Ptrace.Gone _) {
      // Its end is reported next.
    }
  }

  private boolean isTracedByUs(int pid) {
    String tracer = Proc.value(pid, "status", "TracerPid");
    return !tracer.isEmpty() && Proc.isThreadOf(self, Integer.parseInt(tracer));
  }

  /** What would go wrong, and its cure, as far as that shows from outside. */
  private @Nullable String obstacle(int pid) {
    String leader = Proc.value(pid, "status", "Tgid");
    if (leader.isEmpty()) {
      return "there is no such process";
    } else if (!leader.equals(String.valueOf(pid))) {
      return "that is a thread; give its process, " + leader;
    } else if (pid == self) {
      return "that is copal itself";
    } else if (Proc.state(pid, pid) == 'Z') {
      return Proc.threads(pid).size() > 1 ? "its first thread has ended" : "it has ended";
    } else if (Proc.value(pid, "status", "VmSize").isEmpty()) {
      return "it is a thread of the kernel";
    } else if (Proc.hasOtherIpcNamespace(pid)) {
      return "it is in an IPC namespace of its own; run copal there, as with 'nsenter -t %d -i'"
          .formatted(pid);
    } else if (Proc.threads(pid).stream()
        .anyMatch(tid -> Proc.seccompFilters(tid) > InheritedFilter.count())) {
      return "it is under a seccomp filter that copal is not, which might kill it for copal's"
          + " calls; run copal inside the same sandbox, or start the program with 'copal"
          + " record'";
    } else if (Proc.value(pid, "status", "x86_Thread_features").contains("shstk")) {
      return "it has a shadow stack; start it with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK";
    }
    return ProgramFinder.whyNotX86(Proc.path(pid, "exe"));
  }
}
