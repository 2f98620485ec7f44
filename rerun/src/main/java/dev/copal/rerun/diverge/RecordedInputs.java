package dev.copal.rerun.diverge;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.tables.Scope;
import dev.copal.rerun.follow.InputSites;
import dev.copal.rerun.follow.Lightening;
import dev.copal.trace.model.GuestThread;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Answers a thread that has left the recorded path and reads the clock or asks the CPU. It gets
 * what the same instruction got next in the recording, or else most lately.
 */
final class RecordedInputs implements Lightening.InputListener {
  private record Site(GuestThread thread, long pc) {}

  private final Recording recording;
  private final InputSites sites;
  private final Map<Site, NavigableMap<Long, long[]>> entries = new HashMap<>();

  /** By thread, the first time whose input it has not had. */
  private final Map<GuestThread, Long> cursors = new HashMap<>();

  private final long startTime;

  RecordedInputs(Recording recording, InputSites sites, long startTime) {
    this.recording = recording;
    this.sites = sites;
    this.startTime = startTime;
  }

  @Override
  public void see(GuestThread thread, long time, long pc, long[] words) {
    entriesOf(new Site(thread, pc)).put(time, words);
  }

  /** Notes that a thread is where it was at a time of the recording. */
  void synchronize(GuestThread thread, long time) {
    cursors.put(thread, time);
  }

  /**
   * Null if the instruction never ran in the recording.
   *
   * @param horizon the time of the recording that the thread cannot be past
   */
  long @Nullable [] next(GuestThread thread, long pc, long horizon) {
    NavigableMap<Long, long[]> known = entriesOf(new Site(thread, pc));
    long cursor = cursors.getOrDefault(thread, startTime);
    Map.Entry<Long, long[]> entry = known.ceilingEntry(cursor);
    if (entry != null && entry.getKey() < horizon) {
      cursors.put(thread, entry.getKey() + 1);
    } else {
      entry = known.lowerEntry(cursor);
    }
    if (entry == null) {
      long[] words = lookUp(thread, pc, cursor);
      if (words != null) {
        known.put(Long.MIN_VALUE, words);
      }
      return words;
    }
    known.headMap(entry.getKey()).clear();
    return entry.getValue();
  }

  private long @Nullable [] lookUp(GuestThread thread, long pc, long time) {
    for (Scope scope : List.of(Scope.ofSpace(thread.space()), Scope.ofProcess(thread.pid()))) {
      Tick tick = recording.executions().last(scope, time, pc);
      tick = tick != null ? tick : recording.executions().next(scope, time, pc);
      if (tick != null) {
        return sites.entryAt(tick);
      }
    }
    return null;
  }

  private NavigableMap<Long, long[]> entriesOf(Site site) {
    return entries.computeIfAbsent(site, _ -> new TreeMap<>());
  }
}
