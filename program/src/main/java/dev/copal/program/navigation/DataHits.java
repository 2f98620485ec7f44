package dev.copal.program.navigation;

import dev.copal.base.Cancellation;
import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.symbols.values.Value;
import java.util.BitSet;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the accesses that a {@link StopSite.Data} stops at. */
final class DataHits {
  private final Recording recording;
  private final StopSite.Data data;
  private final Watchpoint watch;

  DataHits(Recording recording, StopSite.Data data) {
    this.recording = recording;
    this.data = data;
    watch = data.watch();
  }

  /** Those from a time up to a limit, the nearest first. The stream is lazy. */
  Stream<Access> between(long time, long limit) {
    boolean backward = limit < time;
    long from = Math.max(Math.min(time, limit), data.life().fromTime());
    long to = Math.min(Math.max(time, limit), data.life().toTime());
    if (from >= to) {
      return Stream.empty();
    }
    return Stream.iterate(
            Optional.ofNullable(nearest(backward ? to : from, backward)),
            Optional::isPresent,
            last -> last.map(access -> nearest(access.time() + (backward ? 0 : 1), backward)))
        .map(Optional::orElseThrow)
        .takeWhile(access -> from <= access.time() && access.time() < to)
        .filter(access -> changesBits(access) && data.life().owns().test(access));
  }

  /** A write to a neighbour stores the field's bits again, as they were. */
  private boolean changesBits(Access access) {
    Value.BitField bits = data.bits();
    return bits == null || !bitsAt(bits, access.time()).equals(bitsAt(bits, access.time() + 1));
  }

  private BitSet bitsAt(Value.BitField bits, long time) {
    return BitSet.valueOf(
            recording
                .memory()
                .read(data.space(), watch.address(), (int) watch.size(), time)
                .bytes())
        .get(bits.offset(), bits.offset() + bits.width());
  }

  private @Nullable Access nearest(long time, boolean backward) {
    Cancellation.check();
    Memory memory = recording.memory();
    Access write =
        !watch.writes()
            ? null
            : backward
                ? memory.lastWrite(data.space(), watch.address(), watch.size(), time)
                : memory.nextWrite(data.space(), watch.address(), watch.size(), time);
    Access read =
        !watch.reads()
            ? null
            : backward
                ? memory.lastRead(data.space(), watch.address(), watch.size(), time)
                : memory
                    .reads(data.space(), watch.address(), watch.size(), time, recording.endTime())
                    .findFirst()
                    .orElse(null);
    return write == null || read == null
        ? (write != null ? write : read)
        : (read.time() < write.time()) == backward ? write : read;
  }
}
