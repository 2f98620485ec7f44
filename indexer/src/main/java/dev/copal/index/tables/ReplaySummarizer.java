package dev.copal.index.tables;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Replay;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Summarizes stored segments from their replays, as the encoder does while they are recorded. */
final class ReplaySummarizer {
  /** For each block number: how often it ran, its first run and its last. */
  private static final int BLOCK_WORDS = 3;

  private final Summarizer summarizer;
  private final LineCache lines = new LineCache();

  ReplaySummarizer(boolean keepsAllTimes) {
    summarizer = new Summarizer(keepsAllTimes);
  }

  /** Takes each step of a replay with {@link Replay.Detail#MEMORY}. */
  void accept(Replay replay) {
    switch (replay.event()) {
      case null -> lines.addAll(replay.accesses());
      case Event.Switch(GuestThread thread) -> {
        summarizer.switchTo(thread);
        lines.switchTo(summarizer.pages());
      }
      case Event.KernelStep step -> {
        for (Change change : step.changes()) {
          if (change instanceof Change.MemoryWrite(long address, byte[] bytes)) {
            summarizer.accessed(address, bytes.length, true, replay.tick() - 1);
          }
        }
      }
      default -> {}
    }
  }

  Summary end(Timeline line) {
    lines.flush();
    Map<Scope, List<Timeline.Stretch>> byOwner =
        line.stretches().stream()
            .collect(Collectors.groupingBy(stretch -> Scope.of(stretch.thread())));
    int[] blockRuns = new int[BLOCK_WORDS * line.blockCount()];
    int[] seen = new int[line.blockCount()];
    for (List<Timeline.Stretch> stretches : byOwner.values()) {
      summarizer.switchTo(stretches.getFirst().thread());
      int count = 0;
      for (Timeline.Stretch stretch : stretches) {
        count = countRuns(line, stretch, blockRuns, seen, count);
      }
      for (int i = 0; i < count; i++) {
        int at = BLOCK_WORDS * seen[i];
        summarizer.ran(
            line.block(seen[i]),
            blockRuns[at],
            line.tickOf(blockRuns[at + 1]),
            line.tickOf(blockRuns[at + 2]));
        blockRuns[at] = 0;
      }
    }
    return summarizer.end(null);
  }

  /** Returns how many blocks have been seen, given how many had been before. */
  private static int countRuns(
      Timeline line, Timeline.Stretch stretch, int[] blockRuns, int[] seen, int before) {
    int count = before;
    for (int run = stretch.firstRun(), end = stretch.endRun(); run < end; run++) {
      int number = line.blockNumberOf(run);
      int at = BLOCK_WORDS * number;
      if (blockRuns[at]++ == 0) {
        seen[count++] = number;
        blockRuns[at + 1] = run;
      }
      blockRuns[at + 2] = run;
    }
    return count;
  }
}
