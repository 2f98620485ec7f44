package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.Traps.Watch;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Schedule;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the accesses that watchpoints stop at: after them forward, and before them backward. */
final class WatchSearch {
  private record Hit(Watch watch, Access access) {
    long touched() {
      return Math.max(watch.address(), access.askedAddress());
    }
  }

  private final Search.Context context;
  private final Position from;
  private final boolean backward;
  private final IntPredicate threads;

  WatchSearch(Search.Context context, Position from, boolean backward, IntPredicate threads) {
    this.context = context;
    this.from = from;
    this.backward = backward;
    this.threads = threads;
  }

  /** For the nearest tick with any access, stops whose addresses cover every watchpoint hit. */
  List<StopReply> nearest(long low, long high) {
    List<Hit> hits = new ArrayList<>();
    for (Watch watch : context.traps().watches) {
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
    List<StopReply> stops = new ArrayList<>();
    hits.sort((one, other) -> Long.compare(other.touched(), one.touched()));
    while (!hits.isEmpty()) {
      Hit hit = hits.removeFirst();
      hits.removeIf(other -> other.watch().contains(hit.touched()));
      stops.addFirst(
          StopReply.trap(position(hit.access().tick()), hit.watch().reason(hit.touched())));
    }
    return stops;
  }

  private @Nullable Access nearest(Watch watch, boolean write, long low, long high) {
    Access first = accesses(watch, write, low, high).findFirst().orElse(null);
    if (first == null || !backward) {
      return first;
    }
    Memory memory = context.recording().memory();
    int space = from.image().space();
    Access last =
        write
            ? memory.lastWrite(space, watch.address(), watch.size(), high)
            : memory.lastRead(space, watch.address(), watch.size(), high);
    // That is quick, but it leaves out earlier mappings and takes in every thread.
    Access known = last != null && last.time() > first.time() && isSeen(last) ? last : first;
    return accesses(watch, write, known.time() + 1, high).reduce(known, (_, later) -> later);
  }

  private Stream<Access> accesses(Watch watch, boolean write, long low, long high) {
    Memory memory = context.recording().memory();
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
    Schedule schedule = context.schedule();
    long time = backward ? tick.time() : tick.time() + 1;
    boolean ours = tick.thread().pid() == from.image().pid();
    if (backward && ours && tick.byKernel() && !schedule.signals().containsKey(time)) {
      Tick call = context.recording().tickAt(time - 1);
      time -= call != null && !call.byKernel() && call.thread().equals(tick.thread()) ? 1 : 0;
    }
    return schedule.at(from.image(), time, ours ? tick.thread().tid() : from.tid());
  }
}
