package dev.copal.dbt.context;

import dev.copal.dbt.guest.SharedLog;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.RawSegment;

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
    Block[] blocks = translator.blocks();
    long[] log = segment.log();
    while (limited && scanned < segment.words()) {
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
