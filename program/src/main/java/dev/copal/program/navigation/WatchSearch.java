package dev.copal.program.navigation;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Memory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the accesses that watchpoints stop at: after them forward, and before them backward. */
final class WatchSearch {
  private record Hit(Watchpoint watch, Access access) {
    long touched() {
      return Math.max(watch.address(), access.askedAddress());
    }
  }

  private final Recording recording;
  private final Schedule schedule;
  private final Collection<Watchpoint> watchpoints;
  private final Position from;
  private final boolean backward;
  private final IntPredicate threads;

  WatchSearch(
      Recording recording,
      Schedule schedule,
      Collection<Watchpoint> watchpoints,
      Position from,
      boolean backward,
      IntPredicate threads) {
    this.recording = recording;
    this.schedule = schedule;
    this.watchpoints = watchpoints;
    this.from = from;
    this.backward = backward;
    this.threads = threads;
  }

  /** For the nearest tick with any access, stops whose addresses cover every watchpoint hit. */
  List<Stop> nearest(long low, long high) {
    List<Hit> hits = new ArrayList<>();
    for (Watchpoint watch : watchpoints) {
      for (boolean write : new boolean[] {true, false}) {
        boolean wanted = low < high && (write ? watch.writes() : watch.reads());
        Access access = wanted ? nearest(watch, write, low, high) : null;
        if (access != null) {
          hits.removeIf(farther -> farther.access().time() != access.time());
          hits.add(new Hit(watch, access));
          low = backward ? access.time() : low;
          high = backward ? high : access.time() + 1;
        }
      }
    }
    List<Stop> stops = new ArrayList<>();
    hits.sort((one, other) -> Long.compare(other.touched(), one.touched()));
    while (!hits.isEmpty()) {
      Hit hit = hits.removeFirst();
      hits.removeIf(other -> other.watch().contains(hit.touched()));
      stops.addFirst(
          new Stop.AtWatchpoint(position(hit.access().tick()), hit.watch(), hit.touched()));
    }
    return stops;
  }

  private @Nullable Access nearest(Watchpoint watch, boolean write, long low, long high) {
    Access first = accesses(watch, write, low, high).findFirst().orElse(null);
    if (first == null || !backward) {
      return first;
    }
    Memory memory = recording.memory();
    int space = from.image().space();
    Access last =
        write
            ? memory.lastWrite(space, watch.address(), watch.size(), high)
            : memory.lastRead(space, watch.address(), watch.size(), high);
    // That is quick, but it leaves out earlier mappings and takes in every thread.
    Access known = last != null && last.time() > first.time() && isSeen(last) ? last : first;
    return accesses(watch, write, known.time() + 1, high).reduce(known, (_, later) -> later);
  }

  private Stream<Access> accesses(Watchpoint watch, boolean write, long low, long high) {
    Memory memory = recording.memory();
    int space = from.image().space();
    return (write
            ? memory.writes(space, watch.address(), watch.size(), low, high)
            : memory.reads(space, watch.address(), watch.size(), low, high))
        .filter(this::isSeen);
  }

  private boolean isSeen(Access access) {
    return threads.test(access.tick().thread().tid());
  }

  /** What another process does to shared memory is shown in the thread that was in focus. */
  private Position position(Tick tick) {

    long time = backward ? tick.time() : tick.time() + 1;
    boolean ours = tick.thread().pid() == from.image().pid();
    if (backward && ours && tick.byKernel() && !schedule.signals().containsKey(time)) {
      Tick call = recording.tickAt(time - 1);
      time -= call != null && !call.byKernel() && call.thread().equals(tick.thread()) ? 1 : 0;
    }
    return schedule.at(from.image(), time, ours ? tick.thread().tid() : from.tid());
  }
}
