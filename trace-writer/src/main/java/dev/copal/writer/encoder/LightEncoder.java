package dev.copal.writer.encoder;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.EncodedSegment;
import dev.copal.trace.store.LightSegment;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Turns the raw form of a {@link LightSegment} into the stored one. */
public final class LightEncoder {
  private LightEncoder() {}

  public static EncodedSegment encode(RawSegment raw) {
    GuestThread thread = Timeline.requireFirstSwitch(raw.events);
    Set<GuestThread> threads = new LinkedHashSet<>();
    JournalLists lists = new JournalLists();
    long ticks = 0;
    long instructions = 0;
    for (Timeline.Placed placed : raw.events) {
      switch (placed.event()) {
        case Event.Switch(GuestThread next) -> {
          thread = next;
          threads.add(next);
        }
        case Event.Ran(long count) -> {
          ticks += count;
          instructions += count;
        }
        case Event.Remark(long pc, Change change) -> lists.add(ticks, thread, pc, change);
        case Event.KernelStep(long pc, List<Change> changes) -> {
          for (Change change : changes) {
            lists.add(ticks, thread, pc, change);
          }
          ticks++;
        }
        default -> {}
      }
    }
    // Which blocks ran is not known. Those that were translated show which sources are wanted.
    Block[] translated =
        Arrays.stream(raw.blocksById).filter(Objects::nonNull).toArray(Block[]::new);
    return new EncodedSegment(
        new LightSegment(raw.events, Arrays.copyOf(raw.log, raw.words)).pack(),
        ticks,
        instructions,
        List.copyOf(threads),
        translated,
        lists.history(),
        lists.syscalls(),
        null,
        true);
  }
}
