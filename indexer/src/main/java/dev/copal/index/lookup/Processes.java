package dev.copal.index.lookup;

import dev.copal.index.Recording;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The processes and threads of a trace, each in the order in which they started. */
public final class Processes {
  private final List<ProcessImage> images = new ArrayList<>();
  private final List<ThreadLife> threads = new ArrayList<>();

  /** Places in the two lists. An id can be used again. */
  private final Map<Integer, List<Integer>> imagesByPid = new HashMap<>();

  private final Map<Integer, List<Integer>> threadsByTid = new HashMap<>();
  private final Map<Integer, List<Integer>> threadsByPid = new HashMap<>();

  public Processes(List<Timed> history) {
    history.forEach(this::apply);
  }

  public List<ProcessImage> all() {
    return Collections.unmodifiableList(images);
  }

  public List<ThreadLife> threads() {
    return Collections.unmodifiableList(threads);
  }

  /**
   * What a process was running just before a tick: its first program if it had not started, its
   * last if it had ended. Null if the trace has no such process.
   */
  public @Nullable ProcessImage at(int pid, long time) {
    ProcessImage found = null;
    for (int place : imagesByPid.getOrDefault(pid, List.of())) {
      if (found == null || images.get(place).startTime() < time) {
        found = images.get(place);
      }
    }
    return found;
  }

  /** Likewise for a thread: see {@link ThreadLife#livesAt}. */
  public @Nullable ThreadLife thread(int tid, long time) {
    ThreadLife found = null;
    for (int place : threadsByTid.getOrDefault(tid, List.of())) {
      if (found == null || threads.get(place).startTime() < time) {
        found = threads.get(place);
      }
    }
    return found;
  }

  /** The threads of a process that live just before a tick. */
  public List<ThreadLife> threadsAt(int pid, long time) {
    return threadsByPid.getOrDefault(pid, List.of()).stream()
        .map(threads::get)
        .filter(thread -> thread.livesAt(time))
        .toList();
  }

  private void apply(Timed timed) {
    GuestThread thread = timed.thread();
    long time = timed.time();
    switch (timed.change()) {
      case Change.ThreadStart(GuestThread parent) -> {
        startThread(thread, parent.tid(), time);
        if (thread.tid() == thread.pid()) {
          ProcessImage from = at(parent.pid(), time);
          String executable = from == null ? "" : from.executable();
          List<byte[]> arguments = from == null ? List.of() : from.arguments();
          startImage(timed, parent.pid(), executable, arguments);
        }
      }
      case Change.Exec exec -> exec(timed, exec);
      case Change.ProcessFound(int parentPid, String executable, List<byte[]> arguments) ->
          startImage(timed, parentPid, executable, arguments);
      case Change.ThreadFound(int parentTid) -> startThread(thread, parentTid, time);
      case Change.ThreadExit _ -> {
        List<Integer> places = threadsByTid.get(thread.tid());
        if (places != null) {
          endThread(places.getLast(), time);
        }
      }
      case Change.ProcessExit(int exitCode, int signal) -> {
        endThreads(thread.pid(), 0, time);
        endImage(
            thread.pid(),
            time,
            signal == 0 ? OptionalInt.of(exitCode) : OptionalInt.empty(),
            signal == 0 ? OptionalInt.empty() : OptionalInt.of(signal));
      }
      default -> {}
    }
  }

  private void exec(Timed timed, Change.Exec exec) {
    GuestThread thread = timed.thread();
    ProcessImage former =
        endImage(thread.pid(), timed.time(), OptionalInt.empty(), OptionalInt.empty());
    boolean keepsId = former != null && exec.formerTid() == thread.tid();
    endThreads(thread.pid(), keepsId ? thread.tid() : 0, timed.time());
    if (!keepsId) {
      startThread(thread, former == null ? 0 : exec.formerTid(), timed.time());
    }
    startImage(timed, former == null ? 0 : former.parentPid(), exec.executable(), exec.arguments());
  }

  private void startImage(Timed timed, int parentPid, String executable, List<byte[]> arguments) {
    int pid = timed.thread().pid();
    imagesByPid.computeIfAbsent(pid, _ -> new ArrayList<>()).add(images.size());
    images.add(
        new ProcessImage(
            pid,
            parentPid,
            timed.thread().space(),
            executable,
            arguments,
            timed.change() instanceof Change.ThreadStart,
            timed.time(),
            Recording.NEVER,
            OptionalInt.empty(),
            OptionalInt.empty()));
  }

  private @Nullable ProcessImage endImage(
      int pid, long time, OptionalInt exitCode, OptionalInt signal) {
    List<Integer> places = imagesByPid.get(pid);
    if (places == null) {
      return null;
    }
    return images.set(places.getLast(), images.get(places.getLast()).ended(time, exitCode, signal));
  }

  private void startThread(GuestThread thread, int parentTid, long time) {
    threadsByTid.computeIfAbsent(thread.tid(), _ -> new ArrayList<>()).add(threads.size());
    threadsByPid.computeIfAbsent(thread.pid(), _ -> new ArrayList<>()).add(threads.size());
    threads.add(new ThreadLife(thread.pid(), thread.tid(), parentTid, time, Recording.NEVER));
  }

  private void endThreads(int pid, int exceptTid, long time) {
    for (int place : threadsByPid.getOrDefault(pid, List.of())) {
      if (threads.get(place).tid() != exceptTid) {
        endThread(place, time);
      }
    }
  }

  private void endThread(int place, long time) {
    ThreadLife life = threads.get(place);
    if (life.endTime() == Recording.NEVER) {
      threads.set(
          place, new ThreadLife(life.pid(), life.tid(), life.parentTid(), life.startTime(), time));
    }
  }
}
