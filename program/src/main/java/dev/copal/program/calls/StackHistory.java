package dev.copal.program.calls;

import dev.copal.index.lookup.TickRange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where each thread is at some times of one segment. */
final class StackHistory implements CallTracker.Listener {
  /** A position, and its share of the frames, calls and transfers. */
  private static final long BYTES_OF_A_POSITION = 130;

  record Position(long since, @Nullable CallFrame top, @Nullable Transfer transfer) {}

  private static final Position NOWHERE = new Position(Long.MIN_VALUE, null, null);

  final TickRange ticks;

  private final long firstTime;
  private final Map<Integer, List<Position>> byTid = new HashMap<>();
  private int lastTid;
  private List<Position> last = new ArrayList<>();

  StackHistory(StackSnapshot start, long startTime, TickRange ticks) {
    this.ticks = ticks;
    firstTime = startTime + ticks.first();
    start.strands().forEach(strand -> moved(strand, Long.MIN_VALUE));
  }

  @Override
  public void opened(CallFrame frame, Call call) {}

  @Override
  public void moved(ThreadStack strand, long time) {
    if (strand.thread.tid() != lastTid) {
      lastTid = strand.thread.tid();
      last = byTid.computeIfAbsent(lastTid, _ -> new ArrayList<>());
    }
    if (!last.isEmpty() && (time <= firstTime || last.getLast().since() >= time)) {
      last.removeLast();
    }
    last.add(new Position(time, strand.top, strand.transfer));
  }

  /** In time order. */
  List<Position> of(int tid) {
    return byTid.getOrDefault(tid, List.of());
  }

  Position of(int tid, long time) {
    List<Position> positions = of(tid);
    int low = 0;
    int high = positions.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (positions.get(middle).since() <= time) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low == 0 ? NOWHERE : positions.get(low - 1);
  }

  long bytes() {
    return BYTES_OF_A_POSITION * byTid.values().stream().mapToLong(List::size).sum();
  }
}
