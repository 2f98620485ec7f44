package dev.copal.rerun.rebuilt;

import dev.copal.dbt.DirectedThread;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.tables.Scope;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Flags;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.BlockTable;
import dev.copal.trace.store.Segment;
import dev.copal.x86.HardwareReading;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Gives each thread's {@code rdtsc}, {@code rdrand} and {@code rdseed} the values that they had, in
 * their order. The instruction runs, and its result is then replaced.
 */
final class HardwareValues {
  private record Recorded(long time, HardwareReading reading) {}

  private record Series(ThreadLife thread, boolean random) {}

  private record Site(int object, long nextPc) {}

  private final Recording recording;
  private final Map<Series, Queue<Recorded>> recorded = new HashMap<>();
  private final Map<Site, HardwareReading> sites = new HashMap<>();

  HardwareValues(Recording recording, Script script) {
    this.recording = recording;
    BlockTable blocks = recording.trace().blocks();
    BitSet ids = new BitSet();
    for (int id = 0; id < blocks.idLimit(); id++) {
      ids.set(id, blocks.contains(id) && !readingsIn(blocks.get(id)).isEmpty());
    }
    recording.index().segmentsRunning(ids, Scope.ANY).stream()
        .forEach(
            number -> {
              Segment segment = recording.scannedSegment(number);
              Timeline line = segment.timeline();
              for (Timeline.Stretch stretch : line.stretches()) {
                for (int run = stretch.firstRun(); run < stretch.endRun(); run++) {
                  Block block = line.block(line.blockNumberOf(run));
                  if (ids.get(block.id())) {
                    long start = segment.info().startTime() + line.tickOf(run);
                    ThreadLife thread = script.of(stretch.thread().tid(), start).life;
                    readingsIn(block)
                        .forEach(
                            (place, reading) ->
                                recorded
                                    .computeIfAbsent(
                                        new Series(thread, reading.random()),
                                        _ -> new ArrayDeque<>())
                                    .add(new Recorded(start + place, reading)));
                  }
                }
              }
            });
  }

  /** The loader only times itself, and the vDSO's readings are replayed as system calls. */
  static boolean countIn(String path) {
    return !CallRole.isLoader(path) && !path.equals(VdsoCalls.MODULE);
  }

  /** Notes an instruction of the new run. */
  void add(HardwareReading reading, int object, long nextPc) {
    sites.put(new Site(object, nextPc), reading);
  }

  /** The instruction that ends at an address, if it is one of those. */
  @Nullable HardwareReading before(int object, long pc) {
    return sites.get(new Site(object, pc));
  }

  /**
   * For a thread that has just run such an instruction. False if the recording has no value left.
   */
  boolean replace(ReplayedThread thread, HardwareReading live) {
    ThreadLife life = thread.script.life;
    Queue<Recorded> left =
        recorded.getOrDefault(new Series(life, live.random()), new ArrayDeque<>());
    while (!left.isEmpty()) {
      Recorded next = left.remove();
      long[] after =
          Objects.requireNonNull(recording.registers().of(life.tid(), next.time() + 1)).slots();
      // A draw can fail, and is then tried again.
      if (!live.random() || (after[Register.RFLAGS] & Flags.CARRY) != 0) {
        DirectedThread guest = thread.guest;
        for (int i = 0;
            i < Math.min(live.registers().size(), next.reading().registers().size());
            i++) {
          int register = live.registers().get(i);
          guest.setRegister(
              register,
              (guest.register(register) & ~live.mask())
                  | (after[next.reading().registers().get(i)] & live.mask()));
        }
        if (live.random()) {
          guest.setRegister(Register.RFLAGS, guest.register(Register.RFLAGS) | Flags.CARRY);
        }
        return true;
      }
    }
    return false;
  }

  /** By their places in the block. */
  private SortedMap<Integer, HardwareReading> readingsIn(Block block) {
    SortedMap<Integer, HardwareReading> readings = new TreeMap<>();
    MemoryObject object = recording.spaces().object(block.origin().object());
    if (HardwareReading.mayBeIn(block.code()) && (object == null || countIn(object.path()))) {
      for (int place = 0; place < block.instructionCount(); place++) {
        HardwareReading reading = HardwareReading.of(block.codeOf(place));
        if (reading != null) {
          readings.put(place, reading);
        }
      }
    }
    return readings;
  }
}
