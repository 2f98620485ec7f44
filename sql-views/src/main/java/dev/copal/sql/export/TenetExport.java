package dev.copal.sql.export;

import dev.copal.base.Progress;
import dev.copal.index.scan.Pass;
import dev.copal.index.scan.Scan;
import dev.copal.index.scan.ScannedSegment;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Predicate;

/** Replays a range of the trace into {@link TenetFiles}. */
final class TenetExport implements Export {
  private final Trace trace;
  private final TimeRange range;
  private final Replay replay = new Replay();
  private final long[] registers = new long[TenetFiles.REGISTERS];
  private final byte[] bytes = new byte[RecipeStep.LARGEST_ACCESS];

  TenetExport(Trace trace, TimeRange range) {
    this.trace = trace;
    this.range = range;
  }

  @Override
  public String subject() {
    return "a Tenet trace for each thread";
  }

  @Override
  public long estimate(Path scratch) throws IOException {
    Sample sample = Sample.of(trace, range);
    try (TenetFiles files = new TenetFiles(scratch)) {
      for (TimeRange window : sample.windows()) {
        replay(window, files, Progress.NONE);
      }
      return sample.extrapolate(files.bytesWritten());
    }
  }

  @Override
  public void write(Path directory, Progress progress) throws IOException {
    try (TenetFiles files = new TenetFiles(directory)) {
      replay(range.within(trace), files, progress);
    }
    progress.report(1, 1);
  }

  private void replay(TimeRange times, TenetFiles files, Progress progress) throws IOException {
    Predicate<SegmentInfo> overlaps =
        each -> each.endTime() > times.first() && each.startTime() <= times.last();
    try {
      new Scan(trace, trace::segment)
          .run(
              progress,
              Pass.of(overlaps, ScannedSegment::decoded, segment -> replay(segment, times, files)));
    } catch (UncheckedIOException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }

  private void replay(Segment segment, TimeRange times, TenetFiles files) {
    long start = segment.info().startTime();
    int endTick = (int) (Math.min(times.last() + 1, segment.info().endTime()) - start);
    replay.start(segment, Replay.Detail.REGISTERS);
    replay.skipTo((int) Math.max(times.first() - start, 0));
    try {
      while (step(files, start, endTick)) {
        // Each step is one event or one batch of instructions.
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean step(TenetFiles files, long segmentStart, int endTick) throws IOException {
    int firstTick = replay.tick();
    for (int slot = 0; slot < registers.length; slot++) {
      registers[slot] = replay.register(slot);
    }
    if (!replay.advance(endTick)) {
      return false;
    }
    if (replay.event() == null) {
      files.select(replay.thread().tid());
      instructions(files, segmentStart, firstTick);
    } else if (replay.event() instanceof Event.KernelStep step) {
      files.select(replay.thread().tid());
      for (Change change : step.changes()) {
        if (change instanceof Change.MemoryWrite(long address, byte[] written)) {
          files.access(true, address, written, written.length);
        }
      }
    }
    return true;
  }

  private void instructions(TenetFiles files, long segmentStart, int firstTick) throws IOException {
    Timeline timeline = replay.timeline();
    Effects accesses = replay.accesses();
    Effects writes = replay.registerWrites();
    int run = replay.firstRun();
    int access = 0;
    int write = 0;
    // A batch can end inside a rep instruction, whose tick is then not over.
    for (int tick = firstTick; tick < replay.tick() || access < accesses.count(); tick++) {
      Block block = timeline.block(timeline.blockNumberOf(run));
      while (timeline.tickOf(run) + block.instructionCount() <= tick) {
        block = timeline.block(timeline.blockNumberOf(++run));
      }
      files.instruction(segmentStart + tick, block.pcOf(tick - timeline.tickOf(run)), registers);
      for (; write < writes.count() && writes.tick(write) == tick; write++) {
        if (writes.address(write) < registers.length) {
          registers[(int) writes.address(write)] = writes.value(write);
        }
      }
      for (; access < accesses.count() && accesses.tick(access) == tick; access++) {
        accesses.copyBytes(access, bytes, 0);
        files.access(
            accesses.isWrite(access), accesses.address(access), bytes, accesses.size(access));
      }
    }
  }
}
