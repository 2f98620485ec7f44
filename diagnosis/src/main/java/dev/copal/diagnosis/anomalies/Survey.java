package dev.copal.diagnosis.anomalies;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.program.calls.Calls;
import dev.copal.program.names.CodeAddress;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Segment;
import java.util.BitSet;

/** One pass over a trace that shows each watch what the program's code did. */
final class Survey {
  private final Probes probes;
  private final BitSet seenBlocks = new BitSet();

  private Survey(Probes probes) {
    this.probes = probes;
  }

  static void run(Recording recording, Probes probes, Progress progress) {
    Survey survey = new Survey(probes);
    Calls calls = new Calls(recording, probes.symbols, progress);
    Branches branches = new Branches(survey::watchBranch);
    Stores stores = new Stores(probes);
    Arithmetic arithmetic = new Arithmetic(probes);
    Signatures signatures = new Signatures(probes);
    Replay replay = new Replay();
    int total = recording.trace().segments().size();
    for (int number = 0; number < total; number++) {
      Segment segment = recording.trace().segment(number);
      survey.watchLines(segment);
      branches.scan(segment);
      replay.start(segment, Replay.Detail.REGISTERS);
      while (replay.advance()) {
        stores.scan(replay, segment.info().startTime());
        arithmetic.scan(replay, segment.info().startTime());
      }
      calls.enteredIn(number, signatures::isWatched).forEach(each -> signatures.see(each.call()));
      progress.report(number + 1, total);
    }
  }

  private void watchLines(Segment segment) {
    Timeline line = segment.timeline();
    boolean[] met = new boolean[line.blockCount()];
    for (int run = 0; run < line.runCount(); run++) {
      int number = line.blockNumberOf(run);
      if (!met[number]) {
        met[number] = true;
        Block block = line.block(number);
        if (!seenBlocks.get(block.id()) && probes.code.isOwn(block)) {
          seenBlocks.set(block.id());
          watchLines(block, segment.info().startTime() + line.tickOf(run));
        }
      }
    }
  }

  /** Without lines, the transfers of control stand for them: a preemption does not move those. */
  private void watchLines(Block block, long time) {
    for (int i = 0; i < block.ticks(); i++) {
      CodeAddress at = probes.symbols.code(block, block.pcOf(i));
      boolean transfers = i == block.ticks() - 1 && block.exit() != Block.Exit.NEXT;
      if (transfers || probes.symbols.of(block, i).line() > 0) {
        Point.Kind kind = probes.isInLibrary(at) ? Point.Kind.LIBRARY_LINE : Point.Kind.LINE;
        probes.at(at, kind, "line").see(0, time + i);
      }
    }
  }

  private void watchBranch(Block block, boolean taken, long time) {
    CodeAddress at =
        probes.code.isOwn(block) ? probes.symbols.code(block, block.pcOf(block.ticks() - 1)) : null;
    if (at != null && !probes.isInLibrary(at)) {
      String subject =
          "branch at 0x%x %s".formatted(at.elfAddress(), taken ? "taken" : "not taken");
      probes.at(at, Point.Kind.BRANCH, subject).see(0, time);
    }
  }
}
