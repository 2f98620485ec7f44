package dev.copal.index.lookup.memory;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One address space through time. Its last layout stays after it has ended. */
final class Space {
  /** The layout after a change, which gave new contents to no more than its ranges. */
  record Version(long time, Change change, RegionMap layout) {
    boolean replaces(long start, long end) {
      return switch (change) {
        case Change.Mapped c -> c.mapping().start() < end && start < c.mapping().end();
        case Change.Unmapped c -> c.start() < end && start < c.end();
        case Change.Discarded c -> c.start() < end && start < c.end();
        case Change.Moved c ->
            (c.start() < end && start < c.end())
                || (c.to() < end && start < c.to() + c.end() - c.start());
        default -> false;
      };
    }
  }

  final int number;
  final int pid;
  final long startTime;

  /** The space that it was forked from. */
  final @Nullable Space parent;

  final List<Version> versions = new ArrayList<>();
  private final RegionMap first;

  Space(GuestThread thread, long time, @Nullable Space parent) {
    this.number = thread.space();
    this.pid = thread.pid();
    this.startTime = time;
    this.parent = parent;
    first =
        parent != null
            ? parent.latest()
            : new RegionMap(Region.fresh(this, time, Long.MIN_VALUE, Long.MAX_VALUE, null));
  }

  RegionMap latest() {
    return versions.isEmpty() ? first : versions.getLast().layout();
  }

  /** This space, or the ancestor that stood for it before it was forked. */
  Space asOf(long time) {
    Space space = this;
    while (time <= space.startTime && space.parent != null) {
      space = space.parent;
    }
    return space;
  }

  RegionMap at(long time) {
    int next = firstVersionFrom(time);
    return next == 0 ? first : versions.get(next - 1).layout();
  }

  int firstVersionFrom(long time) {
    int low = 0;
    int high = versions.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (versions.get(middle).time() < time) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
