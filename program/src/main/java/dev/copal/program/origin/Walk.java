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
 * One question. It always takes the latest write that is waiting, so bytes that parted, as in a
 * copy of a byte at a time, are together again at the write that they share.
 */
final class Walk {
  static final String CHANGED_UNSEEN = "it was changed by something that was not recorded";

  /** Bytes that a tick may have written, where it put them. */
  private record Waiting(Tick tick, List<Followed> bytes) {}

  /** What the bytes of one step have in common. */
  private record Label(OriginStep.Kind kind, @Nullable String note) {}

  private final Recording recording;
  private final Origins.Parts parts;
  private final NavigableMap<Long, Waiting> waiting = new TreeMap<>();
  private final WorkLimit allowance;
  private final Chain chain = new Chain();

  Walk(Recording recording, Origins.Parts parts, WorkLimit allowance) {
    this.allowance = allowance;
    this.recording = recording;
    this.parts = parts;
  }

  List<OriginStep> follow(Place place, long time) {
    start(place, time, 0);
    while (!waiting.isEmpty()) {
      Waiting next = waiting.pollLastEntry().getValue();
      if (allowance.takeWrite(recording.trace().segmentAt(next.tick.time()))) {
        explain(next.tick, next.bytes);
      } else {
        add(next.tick, new Label(OriginStep.Kind.UNKNOWN, allowance.note()), next.bytes, Map.of());
      }
    }
    return chain.steps();
  }

  private void start(Place place, long time, int firstIndex) {
    MemoryBytes value = parts.read(place, time);
    List<Followed> known = new ArrayList<>();
    List<Followed> unknown = new ArrayList<>();
    for (int i = 0; i < place.size(); i++) {
      Followed each = new Followed(Cell.first(place).plus(i), firstIndex + i, value.bytes()[i]);
      (value.known().get(i) ? known : unknown).add(each);
    }
    for (List<Followed> run : Followed.runs(unknown)) {
      OriginStep step =
          place instanceof Place.InMemory
              ? parts.firstContents().of(run, time)
              : parts.firstContents().unknown(run, time, "the thread does not live then");
      chain.add(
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
  private void seek(List<Followed> bytes, long time) {
    for (List<Followed> run : Followed.runs(bytes)) {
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
          parts.registerWriters().before(first.owner(), first.register(), time, allowance);
      if (writer != null) {
        await(writer).addAll(run);
      } else if (allowance.hasRunOut()) {
        chain.add(parts.firstContents().unknown(run, time, allowance.note()));
      } else {
        chain.add(parts.firstContents().beforeRecording(run));
      }
    }
  }

  private void seekInPage(List<Followed> bytes, long time) {
    Deque<List<Followed>> left = new ArrayDeque<>(List.of(bytes));
    while (!left.isEmpty()) {
      List<Followed> run = left.pop();
      Cell first = run.getFirst().cell();
      Access write =
          recording.memory().lastWrite(first.owner(), first.position(), run.size(), time);
      if (write == null) {
        chain.add(parts.firstContents().of(run, time));
        continue;
      }
      long skipped = first.position() - write.askedAddress();
      int from = (int) Math.max(0, -skipped);
      int to = (int) Math.min(run.size(), write.size() - skipped);
      Cell written = Cell.ofMemory(write.tick().thread().space(), write.address() + skipped);
      if (IntStream.range(from, to)
          .allMatch(i -> run.get(i).value() == write.bytes()[(int) skipped + i])) {
        List<Followed> there = await(write.tick());
        IntStream.range(from, to).forEach(i -> there.add(run.get(i).at(written.plus(i))));
      } else {
        chain.add(parts.firstContents().unknown(run.subList(from, to), time, CHANGED_UNSEEN));
      }
      Stream.of(run.subList(0, from), run.subList(to, run.size()))
          .filter(rest -> !rest.isEmpty())
          .forEach(left::push);
    }
  }

  private List<Followed> await(Tick tick) {
    return waiting.computeIfAbsent(tick.time(), _ -> new Waiting(tick, new ArrayList<>())).bytes;
  }

  private void explain(Tick tick, List<Followed> bytes) {
    Function<Cell, Source> moves = parts.movesOf(tick, bytes.stream().map(Followed::cell).toList());
    Map<Label, List<Followed>> groups = new LinkedHashMap<>();
    Map<Cell, Cell> origins = new HashMap<>();
    Map<Followed, Source.End> extensions = new LinkedHashMap<>();
    Map<Place, Integer> converted = new LinkedHashMap<>();
    Map<Source.Received, List<Followed>> sent = new LinkedHashMap<>();
    List<Followed> earlier = new ArrayList<>();
    for (Followed each : bytes) {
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

  private void add(Tick tick, Label label, List<Followed> bytes, Map<Cell, Cell> origins) {
    for (List<Followed> run : Followed.runs(bytes)) {
      Cell from = origins.get(run.getFirst().cell());
      int size = 1;
      while (from != null
          && size < run.size()
          && from.plus(size).equals(origins.get(run.get(size).cell()))) {
        size++;
      }
      chain.add(
          Followed.step(run, tick, label.kind, from == null ? null : from.place(size), label.note));
    }
  }

  private static Label label(Source.End end) {
    return new Label(end.kind(), end.note());
  }
}
