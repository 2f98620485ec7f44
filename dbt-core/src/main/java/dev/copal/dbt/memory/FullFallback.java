package dev.copal.dbt.memory;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.Futex;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.ProcNotes;
import dev.copal.dbt.guest.Task;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a light recording has to be a full one for a while. That is so whenever memory could
 * change in a way that no step of the kernel shows, since running it again would then go wrong. It
 * becomes light again at an opening, which has all of memory.
 */
public final class FullFallback {
  /** Packages replace their files and do not write to them, as every library needs. */
  private static final List<String> INSTALLED = List.of("/usr/", "/lib", "/opt/", "/nix/store/");

  /** A JVM's counters, which other processes only read. */
  private static final Pattern JVM_COUNTERS = Pattern.compile(".*/hsperfdata_[^/]*/\\d+");

  private static final String MEMFD = "/memfd:";
  private static final int LONGEST_MEMFD_NAME = 250;

  private final RecorderContext context;
  private final ObjectStore objects;
  private final Set<String> told = new HashSet<>();
  private final Set<String> ownMemfds = new HashSet<>();
  private @Nullable String reason;
  private boolean mappingsChanged;

  /** Whether a process outside the trace may have its anonymous shared memory. */
  private boolean exposed;

  public FullFallback(RecorderContext context, ObjectStore objects) {
    this.context = context;
    this.objects = objects;
    exposed = context.ptrace().traceesSurvive();
    if (context.tuning().light()) {
      context.log().listen(this::see);
    }
  }

  /** Asks for the next turn to be in full. {@code why} is a clause, such as "it uses X". */
  public void request(String why) {
    reason = why;
  }

  /** Call it between two turns. */
  public void switchIfNeeded() {
    if (!context.log().isLight()) {
      return;
    } else if (reason == null && mappingsChanged) {
      mappingsChanged = false;
      reason = lastingReason();
    }
    if (reason != null) {
      context.log().cut();
      use(reason);
    }
  }

  /** Chooses afresh, for the part that starts with an opening. */
  void opened() {
    if (context.tuning().light()) {
      use(lastingReason());
    }
  }

  private void use(@Nullable String why) {
    context.log().setLight(why == null);
    reason = null;
    if (why != null && told.add(why)) {
      context.notices().accept("recording in full for now, which is slower, as " + why);
    }
  }

  private void see(Change change) {
    switch (change) {
      case Change.Mapped(Mapping mapping) ->
          mappingsChanged |= mapping.object() != MemoryObject.NONE;
      case Change.Protected _, Change.Exec _ -> mappingsChanged = true;
      case Change.SyscallReturn done when !done.writesKnown() ->
          reason = "a system call may have written memory unseen";
      case Change.SyscallEntry entry when writesAtAnyTime(entry) -> reason = lockedByKernel();
      case Change.SyscallEntry entry when entry.number() == Syscall.MEMFD_CREATE ->
          context.tasks().spaces().forEach(space -> ownMemfds.add(nameOfMemfd(space, entry)));
      case Change.SyscallEntry entry when !exposed && passesDescriptors(entry) -> {
        exposed = true;
        mappingsChanged = true;
      }
      default -> {}
    }
  }

  private boolean passesDescriptors(Change.SyscallEntry entry) {
    return entry.number() == Syscall.SENDMMSG
        || ((entry.number() == Syscall.SENDMSG || entry.number() == Syscall.RECVMSG)
            && context.tasks().spaces().stream()
                .anyMatch(space -> ProcNotes.hasControlData(space.memory, entry.arguments()[1])));
  }

  private static String nameOfMemfd(AddressSpace space, Change.SyscallEntry creation) {
    ByteString name = ByteString.of(space.memory.read(creation.arguments()[0], LONGEST_MEMFD_NAME));
    return MEMFD + name.slice(0, Math.max(0, name.indexOf(0, 0))).decode();
  }

  /** Whoever gave the program such a memfd may still have it. */
  private boolean isForeignMemfd(String name) {
    return name.startsWith(MEMFD) && !ownMemfds.contains(name.replaceFirst(" \\(deleted\\)$", ""));
  }

  /** The kernel changes the word of such a lock while its waiter sleeps and its owner runs. */
  private static boolean writesAtAnyTime(Change.SyscallEntry entry) {
    return entry.number() == Syscall.FUTEX && Futex.inheritsPriority(entry.arguments());
  }

  private static String lockedByKernel() {
    return "a thread waits for a priority-inheriting lock";
  }

  private @Nullable String lastingReason() {
    for (Task task : context.tasks().all()) {
      exposed |= task.process.unrecorded != null;
      if (task.call != null && writesAtAnyTime(task.call.entry)) {
        return lockedByKernel();
      }
    }
    return context.tasks().spaces().stream()
        .flatMap(space -> space.mappings.all().stream())
        .filter(this::canChangeUnseen)
        .map(
            mapping ->
                "%s can change unseen"
                    .formatted(mapping.name().isEmpty() ? "shared memory" : mapping.name()))
        .findFirst()
        .orElse(null);
  }

  private boolean canChangeUnseen(Mapping mapping) {
    String name = mapping.name();
    if (objects.isUnknown(mapping.object())) {
      return !name.startsWith("[vvar");
    } else if (!mapping.shared() || JVM_COUNTERS.matcher(name).matches()) {
      return false;
    }
    return objects.isPrivateToTrace(mapping.object())
        ? isForeignMemfd(name) || (exposed && (!name.isEmpty() || isAttached()))
        : mapping.allows(Mapping.WRITE) || INSTALLED.stream().noneMatch(name::startsWith);
  }

  /** Anonymous memory has no descriptor to pass on, so only a relative can share it. */
  private boolean isAttached() {
    return context.ptrace().traceesSurvive();
  }
}
