package dev.copal.sql.effects;

import dev.copal.sql.duckdb.Chunk;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.PartitionReader;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Segment;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Reads {@code executions} from the order in which blocks ran. No value is decoded. */
final class ExecutionReader implements PartitionReader {
  private final IntFunction<Segment> segments;
  private final Ranges times;
  private final ThreadFilter threads;
  private final Sites sites;
  private final RowBuffer rows;

  private @Nullable Timeline timeline;
  private long startTime;
  private boolean hasGaps;
  private int stretch;
  private int run;
  private int endRun;

  ExecutionReader(IntFunction<Segment> segments, Filter filter, Sites sites, RowBuffer rows) {
    this.segments = segments;
    this.times = filter.ranges("time");
    this.threads = ThreadFilter.of(filter);
    this.sites = sites;
    this.rows = rows;
  }

  @Override
  public void open(int partition) {
    Segment segment = segments.apply(partition);
    TickWindow window = TickWindow.of(segment.info(), times);
    timeline = segment.timeline();
    sites.open(timeline);
    startTime = segment.info().startTime();
    hasGaps = window.hasGaps();
    stretch = 0;
    run = Math.max(0, timeline.firstRunFrom(window.first()) - 1);
    endRun = timeline.firstRunFrom(window.end());
  }

  @Override
  public int read(Chunk chunk) {
    Timeline line = Objects.requireNonNull(timeline);
    while (run < endRun && rows.room() >= Block.MOST_INSTRUCTIONS) {
      Timeline.Stretch current = line.stretches().get(stretch);
      if (run >= current.endRun()) {
        stretch++;
      } else if (threads.includes(current.thread())) {
        int first = rows.count;
        gather(line, Math.min(endRun, current.endRun()));
        rows.setThread(first, current.thread());
      } else {
        run = current.endRun();
      }
    }
    return rows.flush(chunk);
  }

  private void gather(Timeline line, int limit) {
    long[] rowTimes = rows.times;
    int[] rowSites = rows.sites;
    int count = rows.count;
    int next = run;
    for (; next < limit && count <= Chunk.CAPACITY - Block.MOST_INSTRUCTIONS; next++) {
      int block = line.blockNumberOf(next);
      long left = sites.executionsWanted(block);
      long time = startTime + line.tickOf(next);
      if (hasGaps && !times.overlaps(time, time + Block.MOST_INSTRUCTIONS)) {
        continue;
      }
      int site = sites.firstOf(block);
      for (; left != 0; left &= left - 1) {
        int instruction = Long.numberOfTrailingZeros(left);
        rowTimes[count] = time + instruction;
        rowSites[count++] = site + instruction;
      }
    }
    rows.count = count;
    run = next;
  }
}
