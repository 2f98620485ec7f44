package dev.copal.writer.encoder;

import static dev.copal.trace.replay.jit.RecipeRoutines.slot;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Flags;
import dev.copal.trace.model.FunctionMap;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.replay.ThreadRegisters;
import dev.copal.trace.store.EncodedSegment;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.TransferLog;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Turns the raw segments of one recording into stored ones. It is for one thread, and of no more
 * use once it has thrown.
 *
 * @param <S> what each segment is summarized to
 */
public final class SegmentEncoder<S> {
  /** A segment, and its summary. */
  public record Encoded<S>(EncodedSegment segment, S summary) {}

  private final SegmentSummarizer<S> summarizer;
  private final boolean notesCalls;
  private final RunEncoder runs;
  private final ThreadRegisters registers;
  private JournalLists lists = new JournalLists();
  private final Set<GuestThread> threads = new LinkedHashSet<>();
  private int kernelTicks;
  private @Nullable Register mismatch;

  /** Without {@code functions}, the summarizer gets no transfers. */
  public SegmentEncoder(
      EncoderCompiler compiler, @Nullable FunctionMap functions, SegmentSummarizer<S> summarizer) {
    this.summarizer = summarizer;
    notesCalls = functions != null;
    runs = new RunEncoder(compiler, functions, summarizer);
    registers = new ThreadRegisters(runs.slots);
  }

  public Encoded<S> encode(RawSegment raw) {
    Timeline.requireFirstSwitch(raw.events);
    List<Timeline.Placed> events = new ArrayList<>(raw.events.size());
    for (Timeline.Placed placed : raw.events) {
      runs.encodeUpTo(raw, placed.position());
      events.add(new Timeline.Placed(runs.runCount(), placed.event()));
      follow(placed.event());
    }
    runs.encodeUpTo(raw, raw.words);
    int ticks = runs.tick();
    RunEncoder.Runs coded = runs.finish();
    Timeline.requireSize(ticks, coded.blocks().length);
    EncodedSegment segment =
        new EncodedSegment(
            Segment.pack(coded.choices(), coded.edges(), events, coded.values()),
            ticks,
            ticks - kernelTicks,
            List.copyOf(threads),
            coded.blocks(),
            lists.history(),
            lists.syscalls(),
            mismatch,
            false);
    TransferLog.Packed transfers = runs.marks.finish();
    clear();
    return new Encoded<>(segment, summarizer.end(notesCalls ? transfers : null));
  }

  private void clear() {
    registers.clear();
    lists = new JournalLists();
    threads.clear();
    kernelTicks = 0;
    mismatch = null;
  }

  private void follow(Event event) {
    GuestThread before = registers.thread();
    registers.apply(event, runs.shadow);
    switch (event) {
      case Event.Switch(GuestThread thread) -> {
        if (threads.isEmpty() || thread.pid() != before.pid() || thread.space() != before.space()) {
          runs.flush();
          summarizer.switchTo(thread);
        }
        threads.add(thread);
        runs.marks.log().switchTo(thread, runs.tick());
      }
      case Event.Checkpoint(long[] real) ->
          mismatch = mismatch != null ? mismatch : firstDifference(registers.beforeEvent(), real);
      case Event.KernelStep(long pc, List<Change> changes) -> {
        for (Change change : changes) {
          list(pc, change);
        }
        runs.marks.log().kernelStep(runs.tick(), runs.slots[Register.RSP]);
        runs.skipTick();
        kernelTicks++;
      }
      case Event.Remark(long pc, Change change) -> list(pc, change);
      case Event.Pause _, Event.Light _ -> {}
    }
  }

  private void list(long pc, Change change) {
    if (change instanceof Change.MemoryWrite(long address, byte[] bytes)) {
      summarizer.accessed(address, bytes.length, true, runs.tick());
    }
    lists.add(runs.tick(), registers.thread(), pc, change);
  }

  private static @Nullable Register firstDifference(long @Nullable [] derived, long[] real) {
    if (derived == null) {
      return null;
    }
    derived[Register.RFLAGS] ^=
        (derived[Register.RFLAGS] ^ real[Register.RFLAGS]) & Flags.ARITHMETIC;
    int slot = Arrays.mismatch(derived, real);
    return slot < 0 ? null : Register.at(slot);
  }
}
