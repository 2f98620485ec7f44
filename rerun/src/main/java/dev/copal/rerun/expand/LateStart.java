package dev.copal.rerun.expand;

import dev.copal.dbt.Sandbox;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Processes;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.program.Program;
import dev.copal.rerun.follow.ContentsCopy;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.TraceSink;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Makes the opening of a trace that starts where a sandbox has got to. It follows the run until
 * then, for what the sandbox does not know: the calls under way.
 */
final class LateStart {
  /** Above the id of any object, for the pages of each address space. */
  private static final int FIRST_SOURCE = 1 << 30;

  private final Program program;
  private final Map<Integer, Timed> callsUnderWay = new HashMap<>();

  /** {@code program} starts where the sandbox did. */
  LateStart(Program program) {
    this.program = program;
    program.trace().opening().state().forEach(this::see);
  }

  void see(Timed timed) {
    switch (timed.change()) {
      case Change.SyscallEntry _ -> callsUnderWay.put(timed.thread().tid(), timed);
      case Change.SyscallReturn done -> callsUnderWay.remove(done.enteredByTid());
      case Change.ThreadExit _ -> callsUnderWay.remove(timed.thread().tid());
      default -> {}
    }
  }

  /** Stores the sandbox's memory, and returns the state of the opening. */
  List<Timed> open(Sandbox sandbox, long time, TraceSink sink, ContentsCopy contents) {
    Processes processes = program.recording().processes();
    var descriptors = program.descriptors().before(time);
    List<Timed> state = new ArrayList<>();
    Set<Integer> pids = new HashSet<>();
    Set<Integer> spaces = new HashSet<>();
    for (GuestThread thread : oldestFirst(sandbox.threads(), time)) {
      List<Change> changes = new ArrayList<>();
      if (pids.add(thread.pid())) {
        ProcessImage image = Objects.requireNonNull(processes.at(thread.pid(), time));
        changes.add(
            new Change.ProcessFound(image.parentPid(), image.executable(), image.arguments()));
        changes.addAll(descriptors.getOrDefault(thread.pid(), List.of()));
      }
      ThreadLife life = Objects.requireNonNull(processes.thread(thread.tid(), time));
      changes.add(new Change.ThreadFound(life.parentTid()));
      String name = program.threadNames().at(life, time - 1);
      if (name != null) {
        changes.add(new Change.ThreadNamed(thread.tid(), name));
      }
      if (state.isEmpty()) {
        describeObjects(sandbox, sink, contents, changes);
      }
      if (spaces.add(thread.space())) {
        sandbox
            .mappings(thread.space())
            .all()
            .forEach(each -> changes.add(new Change.Mapped(each)));
        changes.addAll(sandbox.storePages(thread.space(), sink, FIRST_SOURCE + spaces.size()));
      }
      Timed call = callsUnderWay.get(thread.tid());
      if (call != null) {
        changes.add(call.change());
      }
      long pc = call != null ? call.pc() : sandbox.pc(thread);
      changes.forEach(change -> state.add(new Timed(0, thread, pc, change)));
    }
    return state;
  }

  /** An exec makes a process seem young to the sandbox. */
  private List<GuestThread> oldestFirst(List<GuestThread> threads, long time) {
    Map<Integer, Integer> ages = new HashMap<>();
    for (ProcessImage image : program.recording().processes().all()) {
      if (image.startTime() < time) {
        ages.putIfAbsent(image.pid(), ages.size());
      }
    }
    return threads.stream()
        .sorted(Comparator.comparingInt(thread -> ages.getOrDefault(thread.pid(), 0)))
        .toList();
  }

  private static void describeObjects(
      Sandbox sandbox, TraceSink sink, ContentsCopy contents, List<Change> changes) {
    for (MemoryObject object : sandbox.objects()) {
      if (sandbox.storeIfChanged(object.id(), sink)) {
        contents.leaveOut(object.id());
      }
      changes.add(new Change.Described(object));
      contents.see(changes.getLast());
    }
  }
}
