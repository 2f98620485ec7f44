package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.SourcePlace;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Segment;
import org.jspecify.annotations.Nullable;

/**
 * Finds a function that ran off its end into whatever follows it, as C++ that lacks a {@code
 * return} does.
 */
final class RunOff {
  private static final int MOST_RUNS = 20_000;

  private RunOff() {}

  /** Shortly before a tick, in its thread. */
  static @Nullable Moment before(Scene scene, Tick failure) {
    Segment segment = scene.recording.segment(scene.recording.trace().segmentAt(failure.time()));
    Timeline line = segment.timeline();
    int last = line.firstRunFrom((int) (failure.time() - segment.info().startTime()) + 1) - 1;
    for (int run = last; run > Math.max(0, last - MOST_RUNS); run--) {
      Block block = line.block(line.blockNumberOf(run));
      if (!scene.program.ownCode().includes(block)) {
        continue;
      }
      // A function that ends in a call is left when that returns.
      long inside =
          block.pc()
              - (line.block(line.blockNumberOf(run - 1)).exit() == Block.Exit.RETURN ? 1 : 0);
      CodeAddress code = scene.symbols.code(block, inside);
      Symbol function = code == null ? null : code.file().symbolAt(code.elfAddress()).orElse(null);
      long time = segment.info().startTime() + line.tickOf(run);
      if (code != null
          && function != null
          && function.kind() == Symbol.Kind.FUNCTION
          && function.size() > 0
          && block.endPc() > function.address() + function.size() + code.loadBias()
          && scene.tick(time).thread().equals(failure.thread())) {
        SourcePlace place =
            scene
                .symbols
                .frames(scene.symbols.code(block, function.address() + code.loadBias()))
                .getLast();
        if (place.hasOwnSource() && !String.valueOf(place.file()).matches(".*\\.[sS]")) {
          return new Moment(
              time, failure.thread().pid(), place, new Action.RunsOffEnd(function.name()));
        }
      }
    }
    return null;
  }
}
