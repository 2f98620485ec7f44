package dev.copal.sql.effects;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.tables.Scope;
import dev.copal.index.tables.Use;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Picks the segments that can have rows for a filter, from the journal and the index alone. */
public final class SegmentChoice {
  /** With more ranges of addresses, asking the index about each costs more than it saves. */
  private static final int MOST_RANGES = 256;

  private final Recording recording;
  private final Trace trace;
  private final EffectView view;
  private final Filter filter;
  private final CodeFilter code;

  SegmentChoice(Recording recording, EffectView view, Filter filter, CodeFilter code) {
    this.recording = recording;
    this.trace = recording.trace();
    this.view = view;
    this.filter = filter;
    this.code = code;
  }

  /** The segments that have a wanted thread, and in which these columns of times can match. */
  public static BitSet byTime(Trace trace, Filter filter, String... timeColumns) {
    ThreadFilter threads = ThreadFilter.of(filter);
    List<Ranges> times = Stream.of(timeColumns).map(filter::ranges).toList();
    BitSet found = new BitSet();
    for (SegmentInfo info : trace.segments()) {
      // The end is included for the rounds of a rep: see Window.
      if (times.stream().allMatch(each -> each.overlaps(info.startTime(), info.endTime()))
          && info.threads().stream().anyMatch(threads::includes)) {
        found.set(info.number());
      }
    }
    return found;
  }

  /** Of some segments, those that may have read, or written, some addresses. */
  public static BitSet byAddress(
      Recording recording, Use use, Scope scope, Ranges addresses, BitSet among) {
    List<Ranges.Range> ranges = addresses.asList();
    if (ranges.size() > MOST_RANGES) {
      ranges = List.of(new Ranges.Range(ranges.getFirst().low(), ranges.getLast().high()));
    }
    BitSet found = new BitSet();
    for (Ranges.Range range : ranges) {
      long end = range.high() == Long.MAX_VALUE ? range.high() : range.high() + 1;
      found.or(recording.index().segmentsUsing(use, scope, range.low(), end, among));
    }
    return found;
  }

  int[] numbers() {
    if (filter.mentions("register") && ReplayReader.slotsOf(filter).isEmpty()) {
      return new int[0];
    }
    BitSet chosen = byTime(trace, filter, "time");
    // An OR across columns says nothing of any one column, so each alternative chooses too.
    for (Filter part : filter instanceof Filter.And and ? and.parts() : List.of(filter)) {
      if (part instanceof Filter.Or or && spansKindsOfColumn(or)) {
        BitSet any = new BitSet();
        for (Filter alternative : or.parts()) {
          SegmentChoice choice =
              new SegmentChoice(recording, view, alternative, code.forFilter(alternative));
          IntStream.of(choice.numbers()).forEach(any::set);
        }
        chosen.and(any);
      }
    }
    Scope scope = ThreadFilter.of(filter).scope();
    Ranges addresses = filter.ranges("address");
    if (!addresses.isAll() && !chosen.isEmpty()) {
      Use use = view == EffectView.MEMORY_READS ? Use.READ : Use.WRITE;
      chosen.and(byAddress(recording, use, scope, addresses, chosen));
    }
    boolean instructions = filter.mayMatch("source", KernelWrites.source(false));
    if (instructions && (!code.restricts() || chosen.isEmpty())) {
      return chosen.stream().toArray();
    }
    BitSet running =
        instructions
            ? recording.index().segmentsRunning(code.blocks(recording, chosen), scope)
            : new BitSet();
    boolean kernel = view.hasKernelRows() && filter.mayMatch("source", KernelWrites.source(true));
    Set<Integer> stepping = kernel ? withKernelSteps(chosen, running) : Set.of();
    return chosen.stream().filter(each -> running.get(each) || stepping.contains(each)).toArray();
  }

  private boolean spansKindsOfColumn(Filter.Or or) {
    return Stream.of(
                or.mentions("time"),
                or.mentions("pid") || or.mentions("tid"),
                or.mentions("address"),
                or.mentions("source"),
                CodeFilter.isAboutCode(or))
            .filter(mentioned -> mentioned)
            .count()
        > 1;
  }

  /**
   * The candidates in which the kernel may take a step at a wanted pc. Its block need not run
   * there: a system call can return many segments later. The journal lists such steps.
   */
  private Set<Integer> withKernelSteps(BitSet candidates, BitSet alreadyChosen) {
    Map<Integer, List<Timed>> history =
        trace.history().stream()
            .collect(Collectors.groupingBy(each -> trace.segmentAt(each.time())));
    Set<Integer> found = new HashSet<>();
    for (int number : candidates.stream().filter(each -> !alreadyChosen.get(each)).toArray()) {
      SegmentInfo info = trace.segments().get(number);
      long steps = info.endTime() - info.startTime() - info.instructions();
      if (steps == 0) {
        continue;
      }
      Map<Long, Tick> listed = new HashMap<>();
      Stream.concat(
              trace.syscalls(number).stream(), history.getOrDefault(number, List.of()).stream())
          .filter(each -> takesAStep(each.change()))
          .forEach(
              each ->
                  listed.put(
                      each.time(), new Tick(each.time(), each.thread(), each.pc(), null, 0)));
      long switches =
          trace.switches(number).stream().filter(each -> !listed.containsKey(each.time())).count();
      if (listed.size() + switches < steps || listed.values().stream().anyMatch(code::matches)) {
        found.add(number);
      }
    }
    return found;
  }

  private static boolean takesAStep(Change change) {
    return switch (change) {
      case Change.SyscallReturn _,
          Change.Signal _,
          Change.Exec _,
          Change.ThreadStart _,
          Change.LastWrites _,
          Change.ThreadExit _ ->
          true;
      default -> false;
    };
  }
}
