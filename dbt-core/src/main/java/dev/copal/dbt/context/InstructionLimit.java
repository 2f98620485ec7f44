package dev.copal.dbt.context;

import dev.copal.dbt.guest.SharedLog;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Timeline;
import java.util.List;

/** Ends a trace after an exact number of instructions, by cutting off what ran beyond them. */
final class InstructionLimit {
  private final Translator translator;
  private final boolean limited;
  private long left;
  private int scanned;

  /** 0 is no limit. */
  InstructionLimit(Translator translator, long most) {
    this.translator = translator;
    limited = most != 0;
    left = most;
  }

  void segmentStarted() {
    scanned = 0;
  }

  /** Counts a segment's new records. If they pass the limit, it ends the segment and says so. */
  boolean cuts(RawSegment segment) {
    return limited && (segment.light ? cutsEvents(segment) : cutsRecords(segment));
  }

  private boolean cutsEvents(RawSegment segment) {
    List<Timeline.Placed> events = segment.events;
    for (; scanned < events.size(); scanned++) {
      Timeline.Placed placed = events.get(scanned);
      if (placed.event() instanceof Event.Ran(long count)) {
        if (count > left) {
          events.subList(scanned, events.size()).clear();
          if (left > 0) {
            events.add(new Timeline.Placed(placed.position(), new Event.Ran(left)));
          }
          while (isAboutNextTick(events.getLast().event())) {
            events.removeLast();
          }
          return true;
        }
        left -= count;
      }
    }
    return false;
  }

  private static boolean isAboutNextTick(Event event) {
    return event instanceof Event.Remark
        || event instanceof Event.Unfinished
        || event instanceof Event.Saved;
  }

  private boolean cutsRecords(RawSegment segment) {
    Block[] blocks = translator.blocks();
    long[] log = segment.log();
    while (scanned < segment.words()) {
      long id = log[scanned];
      if (id < 0 || id >= blocks.length || blocks[(int) id] == null) {
        throw SharedLog.overwritten();
      }
      Block block = blocks[(int) id];
      if (left == 0 || left < block.ticks()) {
        segment.cutBefore(scanned);
        if (left > 0) {
          Block prefix = translator.prefix(block, (int) left);
          log[segment.extend(prefix.logWords())] = prefix.id();
        }
        segment.add(new Event.Pause(block.pcOf((int) left)));
        return true;
      }
      left -= block.ticks();
      scanned += block.logWords();
    }
    return false;
  }
}
