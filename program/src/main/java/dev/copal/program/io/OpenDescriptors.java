package dev.copal.program.io;

import dev.copal.base.Lazy;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.trace.model.Change;
import dev.copal.trace.store.Trace;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The descriptors that each process had open, and when. The first question goes through all the
 * system calls of the trace. Thread-safe.
 */
public final class OpenDescriptors {
  private record Key(int pid, int number) {}

  private final Recording recording;
  private final Supplier<List<DescriptorLife>> lives;
  private final Supplier<Map<Key, NavigableMap<Long, DescriptorLife>>> byOpenTime =
      new Lazy<>(this::index);

  public OpenDescriptors(Recording recording) {
    this.recording = recording;
    lives = new Lazy<>(() -> DescriptorHistory.of(recording).lives());
  }

  /** In the order in which they were opened. */
  public List<DescriptorLife> all() {
    recording.trace().requireEffects();
    return lives.get().stream()
        .filter(life -> !life.assumed())
        .sorted(
            Comparator.comparingLong(DescriptorLife::openTime)
                .thenComparingInt(DescriptorLife::pid)
                .thenComparingInt(DescriptorLife::number))
        .toList();
  }

  /** By pid, those that were open just before a tick. This works on a light recording too. */
  public Map<Integer, List<Change.DescriptorSeen>> before(long time) {
    return DescriptorHistory.of(recording, time).open();
  }

  /** What a number stood for as a call was entered. Null if the trace does not show that. */
  public @Nullable DescriptorLife usedBy(SystemCall call, int number) {
    return at(call.thread().pid(), number, call.time());
  }

  /** Likewise in a process at a time. */
  public @Nullable DescriptorLife at(int pid, int number, long time) {
    NavigableMap<Long, DescriptorLife> uses = byOpenTime.get().get(new Key(pid, number));
    Map.Entry<Long, DescriptorLife> latest = uses == null ? null : uses.floorEntry(time);
    return latest == null || latest.getValue().closeTime() < time ? null : latest.getValue();
  }

  /** False for a trace of format 1 that starts late: nothing tells what its descriptors are. */
  boolean knowsStreams() {
    Trace trace = recording.trace();
    return !trace.startsLate()
        || trace.opening().state().stream()
            .anyMatch(timed -> timed.change() instanceof Change.DescriptorSeen);
  }

  private Map<Key, NavigableMap<Long, DescriptorLife>> index() {
    Map<Key, NavigableMap<Long, DescriptorLife>> index = new HashMap<>();
    for (DescriptorLife life : lives.get()) {
      index
          .computeIfAbsent(new Key(life.pid(), life.number()), _ -> new TreeMap<>())
          .put(life.openTime(), life);
    }
    return index;
  }
}
