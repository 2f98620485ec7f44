package dev.copal.diagnosis.anomalies;

import dev.copal.base.Progress;
import dev.copal.index.scan.Pass;
import dev.copal.program.Program;
import dev.copal.program.names.CodeAddress;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Segment;
import java.util.BitSet;
import java.util.function.ObjLongConsumer;

/** One scan of a trace that shows each probe what the program's code did. */
final class Survey {
  private final Probes probes;
  private final BitSet seenBlocks = new BitSet();

  private Survey(Probes probes) {
    this.probes = probes;
  }

  static void run(Program program, Probes probes, Progress progress) {
    Survey survey = new Survey(probes);
    Branches branches = new Branches(survey::watchBranch);
    Stores stores = new Stores(probes);
    Arithmetic arithmetic = new Arithmetic(probes);
    Signatures signatures = new Signatures(probes);
    program
        .recording()
        .scan()
        .run(
            progress,
            Pass.inOrder(segment -> survey.watchLines(segment.decoded())),
            Pass.inOrder(segment -> branches.scan(segment.decoded())),
            replaying(stores::scan),
            replaying(arithmetic::scan),
            Pass.inOrder(
                segment ->
                    program
                        .calls()
                        .enteredIn(segment.number(), signatures::isWatched)
                        .forEach(each -> signatures.see(each.call()))));
  }

  /** {@code observer} is given the replay and the time at which its segment starts. */
  private static Pass<?> replaying(ObjLongConsumer<Replay> observer) {
    return Pass.inOrder(
        segment ->
            segment.observe(
                Replay.Detail.REGISTERS,
                replay -> observer.accept(replay, segment.info().startTime())));
  }

  private void watchLines(Segment segment) {
    Timeline line = segment.timeline();
    boolean[] met = new boolean[line.blockCount()];
    for (int run = 0; run < line.runCount(); run++) {
      int number = line.blockNumberOf(run);
      if (!met[number]) {
        met[number] = true;
        Block block = line.block(number);
        if (!seenBlocks.get(block.id()) && probes.code.includes(block)) {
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
        probes.code.includes(block)
            ? probes.symbols.code(block, block.pcOf(block.ticks() - 1))
            : null;
    if (at != null && !probes.isInLibrary(at)) {
      String subject =
          "branch at 0x%x %s".formatted(at.elfAddress(), taken ? "taken" : "not taken");
      probes.at(at, Point.Kind.BRANCH, subject).see(0, time);
    }
  }
}
