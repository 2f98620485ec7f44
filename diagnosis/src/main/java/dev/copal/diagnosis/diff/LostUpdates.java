package dev.copal.diagnosis.diff;

import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;

/** Looks for a thread that read a variable, and wrote it back after another thread had written. */
final class LostUpdates {
  private static final int MOST_ACCESSES = 100_000;
  private static final int MOST_PLACES = 3;

  private LostUpdates() {}

  /** The first one in the memory that the program's code took a trail's value from. */
  static Optional<Divergence.Remark> along(Run run, List<OriginStep> steps) {
    if (run.threads.size() == 1) {
      return Optional.empty();
    }
    Map<Place.InMemory, Long> places = new LinkedHashMap<>();
    for (OriginStep step : steps) {
      if (run.isOwn(step.tick()) && step.place() instanceof Place.InMemory memory) {
        places.putIfAbsent(memory, step.time() + 1);
      }
    }
    return places.entrySet().stream()
        .limit(MOST_PLACES)
        .flatMap(each -> first(run, each.getKey(), each.getValue()).stream())
        .findFirst();
  }

  private static Optional<Divergence.Remark> first(Run run, Place.InMemory place, long end) {
    Memory memory = run.recording.memory();
    List<Access> writes =
        memory
            .writes(place.space(), place.address(), place.size(), 0, end)
            .limit(MOST_ACCESSES)
            .toList();
    if (writes.isEmpty()) {
      return Optional.empty();
    }
    TreeMap<Long, Access> written = new TreeMap<>();
    writes.forEach(write -> written.put(write.time(), write));
    Map<Integer, TreeMap<Long, Access>> reads = new HashMap<>();
    List<Access> read =
        memory
            .reads(place.space(), place.address(), place.size(), 0, written.lastKey() + 1)
            .limit(MOST_ACCESSES)
            .toList();
    read.forEach(
        each ->
            reads
                .computeIfAbsent(each.tick().thread().tid(), _ -> new TreeMap<>())
                .put(each.time(), each));
    long known = read.size() < MOST_ACCESSES ? Recording.NEVER : read.getLast().time();
    for (Access write : written.headMap(known).values()) {
      int tid = write.tick().thread().tid();
      Long readTime = reads.getOrDefault(tid, new TreeMap<>()).floorKey(write.time());
      Collection<Access> between =
          readTime == null ? List.of() : written.subMap(readTime, write.time()).values();
      if (readTime != null
          && !between.isEmpty()
          && between.stream().allMatch(each -> each.tick().thread().tid() != tid)) {
        Spot reading = run.spot(run.tickAt(readTime));
        Spot writing = run.spot(run.tickAt(write.time()));
        Access lost = between.iterator().next();
        if (reading.place().equals(writing.place())) {
          return Optional.of(
              new Divergence.Remark.LostUpdate(
                  writing, run.operand(place, end, OptionalLong.empty()), readTime, lost.tick()));
        }
      }
    }
    return Optional.empty();
  }
}
