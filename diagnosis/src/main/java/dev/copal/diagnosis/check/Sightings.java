package dev.copal.diagnosis.check;

import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.Program;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Timeline;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The first sighting of each kind at each place, and how many there were. */
final class Sightings {
  /** Far more than anyone reads, and each takes a while to tell. */
  static final int MOST_PLACES = 1000;

  private static final int MOST_SIGNALLED = 100;
  private static final int MOST_RUNS_SEARCHED = 10_000;

  /** A sighting and its repeats. */
  static final class Tally {
    final Sighting first;
    long count;

    Tally(Sighting first) {
      this.first = first;
    }
  }

  /**
   * {@code caller} tells apart the lines of the program that led into the same code of a library.
   */
  private record Place(FindingKind kind, long pc, long caller, int signalledPid) {}

  /**
   * The sightings of these processes are kept apart, as each may need its own to explain its end.
   */
  final Set<Integer> signalled;

  private final Symbols symbols;
  private final Map<Place, Tally> tallies = new LinkedHashMap<>();
  private final Map<Integer, Boolean> ownBlocks = new HashMap<>();
  private boolean overflowed;

  Sightings(Program program) {
    symbols = program.symbols();
    signalled =
        program.recording().processes().all().stream()
            .filter(image -> image.signal().isPresent())
            .map(ProcessImage::pid)
            .limit(MOST_SIGNALLED)
            .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  Collection<Tally> all() {
    return tallies.values();
  }

  boolean overflowed() {
    return overflowed;
  }

  /** Counts one, at a tick of a segment. Only the first at its place is made. */
  void add(
      FindingKind kind,
      int pid,
      Timeline timeline,
      int tick,
      long startTime,
      Supplier<Sighting> sighting) {
    int run = Math.max(0, timeline.firstRunFrom(tick + 1) - 1);
    Block block = timeline.block(timeline.blockNumberOf(run));
    int instruction =
        Math.clamp(tick - (long) timeline.tickOf(run), 0, block.instructionCount() - 1);
    Place place =
        new Place(
            kind,
            block.pcOf(instruction),
            isOwn(block) ? 0 : ownCaller(timeline, run, startTime),
            signalled.contains(pid) ? pid : 0);
    Tally tally = tallies.get(place);
    if (tally == null && tallies.size() == MOST_PLACES) {
      overflowed = true;
      return;
    }
    tally = tally != null ? tally : new Tally(sighting.get());
    tallies.put(place, tally);
    tally.count++;
  }

  /**
   * The end of the innermost block of the program's own that waits for a run. If that lies before
   * the thread's latest event, this gives a number that stands for the event.
   */
  private long ownCaller(Timeline timeline, int run, long startTime) {
    int event = timeline.eventAt(timeline.tickOf(run));
    int first = Math.max(timeline.eventRun(event), run - MOST_RUNS_SEARCHED);
    int depth = 0;
    int lowest = 0;
    for (int earlier = run - 1; earlier >= first; earlier--) {
      Block block = timeline.block(timeline.blockNumberOf(earlier));
      depth +=
          switch (block.exit()) {
            case RETURN -> 1;
            case CALL, INDIRECT_CALL -> -1;
            default -> 0;
          };
      lowest = Math.min(lowest, depth);
      if (depth == lowest && isOwn(block)) {
        return block.endPc();
      }
    }
    return -(startTime + timeline.eventTick(event));
  }

  private boolean isOwn(Block block) {
    return ownBlocks.computeIfAbsent(
        block.id(),
        _ ->
            symbols.frames(symbols.code(block, block.endPc() - 1)).stream()
                .anyMatch(SourcePlace::isOwn));
  }
}
