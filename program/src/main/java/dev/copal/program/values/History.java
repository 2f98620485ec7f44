package dev.copal.program.values;

import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The writes to one copy of some watched bytes, with their value before and after each. The value
 * is carried from write to write, and looked up again only where something else may have changed
 * it.
 */
public final class History {
  /** A history is one list in memory, at several hundred bytes a row. */
  private static final int MOST_WRITES = 4_000_000;

  /**
   * A value is null above 8 bytes, or if any byte is unmapped or unknown.
   *
   * @param watched where the watched bytes are for the writer
   */
  public record Entry(
      Access write, long watched, @Nullable Long oldValue, @Nullable Long newValue) {}

  private final Recording recording;
  private final NavigableSet<Long> remappings;
  private final VariableLife life;
  private final List<Entry> entries = new ArrayList<>();
  private @Nullable MemoryBytes watched;

  private History(Recording recording, NavigableSet<Long> remappings, VariableLife life) {
    this.recording = recording;
    this.remappings = remappings;
    this.life = life;
  }

  /** The writes to all the copies, in time order. One to memory that they share is listed once. */
  static List<Entry> of(Recording recording, List<VariableLife> lives) {
    NavigableSet<Long> remappings = remappings(recording);
    List<Entry> all = new ArrayList<>();
    Set<Long> listedTicks = new HashSet<>();
    List<Entry> previous = List.of();
    for (VariableLife life : lives) {
      previous.forEach(entry -> listedTicks.add(entry.write().time()));
      previous = new History(recording, remappings, life).writes(listedTicks, all.size());
      all.addAll(previous);
    }
    all.sort(Comparator.comparingLong(entry -> entry.write().time()));
    return all;
  }

  private List<Entry> writes(Set<Long> listedTicks, int listedRows) {
    Iterator<Access> writes =
        recording
            .memory()
            .writes(life.space(), life.address(), life.size(), life.fromTime(), life.toTime())
            .iterator();
    while (writes.hasNext()) {
      Access write = writes.next();
      if (listedTicks.contains(write.time())) {
        watched = null;
        continue;
      } else if (listedRows + entries.size() >= MOST_WRITES) {
        throw new IllegalArgumentException(
            "those bytes are written more than %d times; query memory_writes by address instead"
                .formatted(MOST_WRITES));
      }
      for (Access row : write.piecesOver(life.address(), life.size())) {
        entries.add(
            life.size() > Long.BYTES ? new Entry(row, addressFor(row), null, null) : follow(row));
      }
    }
    return entries;
  }

  private Entry follow(Access write) {
    long time = write.time();
    if (watched == null || !continues(entries.getLast().write(), write)) {
      watched = read(write, time);
    }
    Long before = valueOf(watched);
    if (write.tick().byKernel() && remappings.contains(time)) {
      watched = read(write, time + 1);
    }
    for (int i = 0; i < life.size(); i++) {
      long offset = life.address() + i - write.askedAddress();
      if (offset >= 0 && offset < write.size()) {
        watched.bytes()[i] = write.bytes()[(int) offset];
        watched.known().set(i);
      }
    }
    return new Entry(write, addressFor(write), before, valueOf(watched));
  }

  private boolean continues(Access earlier, Access write) {
    Long remapped = remappings.higher(earlier.time());
    return (remapped == null || remapped > write.time())
        && earlier.tick().thread().space() == write.tick().thread().space()
        && earlier.address() - earlier.askedAddress() == write.address() - write.askedAddress();
  }

  /** The watched bytes as a writer has them: in its own space, and perhaps at another address. */
  private MemoryBytes read(Access write, long time) {
    return recording
        .memory()
        .read(write.tick().thread().space(), addressFor(write), (int) life.size(), time);
  }

  private long addressFor(Access write) {
    return life.address() + write.address() - write.askedAddress();
  }

  private @Nullable Long valueOf(MemoryBytes bytes) {
    long unused = life.signed() ? Long.SIZE - life.size() * Byte.SIZE : 0;
    return bytes.allKnown() ? bytes.value() << unused >> unused : null;
  }

  /** The times at which any bytes, anywhere, were replaced without being written. */
  private static NavigableSet<Long> remappings(Recording recording) {
    NavigableSet<Long> times = new TreeSet<>();
    for (Timed timed : recording.trace().history()) {
      switch (timed.change()) {
        case Change.Mapped _, Change.Unmapped _, Change.Moved _, Change.Discarded _ ->
            times.add(timed.time());
        default -> {}
      }
    }
    return times;
  }
}
