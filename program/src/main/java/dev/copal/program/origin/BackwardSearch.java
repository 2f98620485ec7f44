package dev.copal.program.origin;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.trace.model.Mapping;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The search for the origin of one value. It keeps the writes that are still to be explained, and
 * always explains the latest next. So bytes that were moved separately, as by a byte-wise memcpy,
 * are together again when the search reaches the write that they share.
 */
final class BackwardSearch {
  static final String CHANGED_UNSEEN = "it was changed by something that was not recorded";

  /** So many repeated copies are followed one by one, which takes a fraction of a second. */
  private static final int COPIES_COUNTED = 1000;

  /** Or as many as are in so many segments, each of which costs a replay. */
  private static final int SEGMENTS_FOLLOWED = 6;

  /** Passing over fewer ticks than this costs more than following them. */
  private static final int LEAST_GAIN = 1000;

  private static final int TRIES = 8;

  /** A tick that is still to be explained, with the bytes of the value that it may have written. */
  private record PendingWrite(Tick tick, List<TrackedByte> bytes) {}

  /** The kind and note of a step. Neighbouring bytes with the same label make one step. */
  private record Label(OriginStep.Kind kind, @Nullable String note) {}

  private final Recording recording;
  private final Origins.Lookups lookups;
  private final NavigableMap<Long, PendingWrite> pending = new TreeMap<>();
  private final WorkLimit workLimit;
  private final StepList steps = new StepList();
  private int nextPassOver = COPIES_COUNTED;
  private int segmentsBeforePassOver = SEGMENTS_FOLLOWED;
  private int failures;

  BackwardSearch(Recording recording, Origins.Lookups lookups, WorkLimit workLimit) {
    this.workLimit = workLimit;
    this.recording = recording;
    this.lookups = lookups;
  }

  List<OriginStep> follow(Place place, long time) {
    start(place, time, 0);
    while (!pending.isEmpty()) {
      PendingWrite next = pending.pollLastEntry().getValue();
      if (workLimit.takeWrite(recording.trace().segmentAt(next.tick.time()))) {
        explain(next.tick, next.bytes);
      } else {
        add(next.tick, new Label(OriginStep.Kind.UNKNOWN, workLimit.note()), next.bytes, Map.of());
      }
    }
    return steps.latestFirst();
  }

  private void start(Place place, long time, int firstIndex) {
    MemoryBytes value = lookups.read(place, time);
    List<TrackedByte> known = new ArrayList<>();
    List<TrackedByte> unknown = new ArrayList<>();
    for (int i = 0; i < place.size(); i++) {
      TrackedByte each =
          new TrackedByte(Cell.first(place).plus(i), firstIndex + i, value.bytes()[i]);
      (value.known().get(i) ? known : unknown).add(each);
    }
    for (List<TrackedByte> run : TrackedByte.runs(unknown)) {
      OriginStep step =
          place instanceof Place.InMemory
              ? lookups.initialContents().of(run, time)
              : lookups.initialContents().unknown(run, time, "the thread does not live then");
      steps.add(
          new OriginStep(
              step.tick(),
              OriginStep.Kind.UNKNOWN,
              step.place(),
              new byte[0],
              step.firstByte(),
              null,
              step.note(),
              0));
    }
    seek(known, time);
  }

  /** Finds the last write to each byte before a time. */
  private void seek(List<TrackedByte> bytes, long time) {
    for (List<TrackedByte> run : TrackedByte.runs(bytes)) {
      Cell first = run.getFirst().cell();
      if (first.inMemory()) {
        for (int from = 0; from < run.size(); ) {
          int room = Mapping.PAGE_SIZE - Math.floorMod(first.position() + from, Mapping.PAGE_SIZE);
          int to = Math.min(run.size(), from + room);
          seekInPage(run.subList(from, to), time);
          from = to;
        }
        continue;
      }
      Tick writer =
          lookups
              .registerWriters()
              .before(first.owner(), first.register(), passOverCalls(first, time), workLimit);
      if (writer != null) {
        pendingAt(writer).addAll(run);
      } else if (workLimit.hasRunOut()) {
        steps.add(lookups.initialContents().unknown(run, time, workLimit.note()));
      } else {
        steps.add(lookups.initialContents().beforeRecording(run));
      }
    }
  }

  /** Once a chain has long been going in circles, looks whether those are saves and restores. */
  private long passOverCalls(Cell register, long time) {
    if (steps.skipped() < nextPassOver && workLimit.segmentsRead() < segmentsBeforePassOver) {
      return time;
    }
    long since = lookups.savedRegisters().heldSince(register.owner(), register.register(), time);
    // A failure is not worth trying again soon, but the next steps may reach a better place.
    failures = time - since < LEAST_GAIN ? failures + 1 : 0;
    if (failures % TRIES == TRIES - 1) {
      nextPassOver = Math.max(nextPassOver, 2 * steps.skipped());
      segmentsBeforePassOver = workLimit.segmentsRead() + 1;
    }
    return since;
  }

  private void seekInPage(List<TrackedByte> bytes, long time) {
    Deque<List<TrackedByte>> left = new ArrayDeque<>(List.of(bytes));
    while (!left.isEmpty()) {
      List<TrackedByte> run = left.pop();
      Cell first = run.getFirst().cell();
      Access write =
          recording.memory().lastWrite(first.owner(), first.position(), run.size(), time);
      if (write == null) {
        steps.add(lookups.initialContents().of(run, time));
        continue;
      }
      long skipped = first.position() - write.askedAddress();
      int from = (int) Math.max(0, -skipped);
      int to = (int) Math.min(run.size(), write.size() - skipped);
      Cell written = Cell.ofMemory(write.tick().thread().space(), write.address() + skipped);
      if (IntStream.range(from, to)
          .allMatch(i -> run.get(i).value() == write.bytes()[(int) skipped + i])) {
        List<TrackedByte> there = pendingAt(write.tick());
        IntStream.range(from, to).forEach(i -> there.add(run.get(i).at(written.plus(i))));
      } else {
        steps.add(lookups.initialContents().unknown(run.subList(from, to), time, CHANGED_UNSEEN));
      }
      Stream.of(run.subList(0, from), run.subList(to, run.size()))
          .filter(rest -> !rest.isEmpty())
          .forEach(left::push);
    }
  }

  private List<TrackedByte> pendingAt(Tick tick) {
    return pending.computeIfAbsent(tick.time(), _ -> new PendingWrite(tick, new ArrayList<>()))
        .bytes;
  }

  /** Adds the steps of one tick, and looks for the earlier writes of whatever it copied. */
  private void explain(Tick tick, List<TrackedByte> bytes) {
    Function<Cell, Source> moves =
        lookups.sourcesAt(tick, bytes.stream().map(TrackedByte::cell).toList());
    Map<Label, List<TrackedByte>> groups = new LinkedHashMap<>();
    Map<Cell, Cell> origins = new HashMap<>();
    Map<TrackedByte, Source.End> extensions = new LinkedHashMap<>();
    Map<Place, Integer> converted = new LinkedHashMap<>();
    Map<Source.Received, List<TrackedByte>> sent = new LinkedHashMap<>();
    List<TrackedByte> earlier = new ArrayList<>();
    for (TrackedByte each : bytes) {
      Label label = null;
      switch (moves.apply(each.cell())) {
        case Source.Untouched(Cell before) -> earlier.add(each.at(before));
        case Source.Extension(Source.End alone) -> extensions.put(each, alone);
        case Source.End end -> label = label(end);
        case Source.Copy copy -> {
          label = new Label(OriginStep.Kind.COPY, copy.note());
          earlier.add(each.at(copy.from()));
          origins.put(each.cell(), copy.from());
        }
        case Source.Converted(Place from) -> {
          label = new Label(OriginStep.Kind.CONVERSION, null);
          converted.putIfAbsent(from, each.index());
          origins.put(each.cell(), Cell.first(from));
        }
        case Source.Received got -> {
          label = new Label(OriginStep.Kind.PIPE, got.note());
          var send = new Source.Received(Cell.ofMemory(0, 0), got.sendTime(), "", got.sendNote());
          sent.computeIfAbsent(send, _ -> new ArrayList<>()).add(each.at(got.from()));
        }
      }
      if (label != null) {
        groups.computeIfAbsent(label, _ -> new ArrayList<>()).add(each);
      }
    }
    // An extension joins the step of the value that it pads, if that value is asked about too.
    Label padded = groups.keySet().stream().findFirst().orElse(null);
    extensions.forEach(
        (each, alone) ->
            groups
                .computeIfAbsent(padded != null ? padded : label(alone), _ -> new ArrayList<>())
                .add(each));
    groups.forEach((label, group) -> add(tick, label, group, origins));
    seek(earlier, tick.time());
    converted.forEach((from, index) -> start(from, tick.time(), index));
    sent.forEach(
        (send, group) -> {
          Tick call = Objects.requireNonNull(recording.tickAt(send.sendTime()));
          add(call, new Label(OriginStep.Kind.PIPE, send.sendNote()), group, Map.of());
          seek(group, send.sendTime());
        });
  }

  private void add(Tick tick, Label label, List<TrackedByte> bytes, Map<Cell, Cell> origins) {
    for (List<TrackedByte> run : TrackedByte.runs(bytes)) {
      Cell from = origins.get(run.getFirst().cell());
      int size = 1;
      while (from != null
          && size < run.size()
          && from.plus(size).equals(origins.get(run.get(size).cell()))) {
        size++;
      }
      steps.add(
          TrackedByte.step(
              run, tick, label.kind, from == null ? null : from.place(size), label.note));
    }
  }

  private static Label label(Source.End end) {
    return new Label(end.kind(), end.note());
  }
}
