package dev.copal.rerun.follow;

import dev.copal.index.Recording;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Flags;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.LightSegment;
import dev.copal.trace.store.Segment;
import dev.copal.trace.store.Trace;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;

/** Makes of a full segment the light one that a light recording would have had in its place. */
public final class Lightening {
  /** Hears of each input, with the time of its instruction. */
  public interface InputListener {
    void see(GuestThread thread, long time, long pc, long[] words);
  }

  /** Well within what a sandbox can be fed at once. */
  private static final int MOST_WORDS_OF_A_RUN = 1 << 14;

  private final Trace trace;
  private final InputSites sites;
  private final InputListener listener;
  private final Replay replay = new Replay();

  public Lightening(Recording recording, InputSites sites, InputListener listener) {
    trace = recording.trace();
    this.sites = sites;
    this.listener = listener;
  }

  /** Of any segment. One that is light already is as it is. */
  public LightSegment of(int number) {
    LightSegment light = trace.isLight() ? trace.lightSegment(number) : null;
    return light != null ? light : new Pass(trace.fullSegment(number)).run();
  }

  private final class Pass {
    private final Segment segment;
    private final Timeline line;
    private final Deque<Timed> listed;
    private final List<List<InputSites.Site>> sitesOfBlocks;
    private final RawSegment out = new RawSegment();
    private boolean replaying;

    /** The first tick that no event has accounted for, and the words that were used before it. */
    private int counted;

    private int wordsCounted;

    Pass(Segment segment) {
      this.segment = segment;
      line = segment.timeline();
      listed = new ArrayDeque<>(trace.changesIn(segment.info().number()));
      listed.removeIf(timed -> timed.change() instanceof Change.Effect);
      sitesOfBlocks = Arrays.stream(line.blocks).map(sites::of).toList();
    }

    LightSegment run() {
      for (int i = 0; i < line.eventCount(); i++) {
        countUpTo(line.eventTick(i));
        switch (line.event(i)) {
          case Event.KernelStep step -> step(step);
          case Event.Pause(long pc) -> out.add(new Event.At(pc));
          case Event other -> out.add(other);
        }
        if (line.eventRun(i) < line.runAfter(i)) {
          out.add(new Event.At(line.block(line.blockNumberOf(line.eventRun(i))).pc()));
          runs(line.eventThread(i), line.eventRun(i), line.runAfter(i));
        }
      }
      countUpTo(line.ticks());
      return new LightSegment(out.events, Arrays.copyOf(out.log, out.words));
    }

    private void step(Event.KernelStep step) {
      List<Change> changes = new ArrayList<>();
      while (tickOfListed() <= counted) {
        changes.add(listed.remove().change());
      }
      changes.addAll(step.changes());
      out.add(new Event.KernelStep(step.pc(), changes));
      counted++;
    }

    private void runs(GuestThread thread, int first, int end) {
      for (int run = first; run < end; run++) {
        int tick = line.tickOf(run);
        while (tickOfListed() <= tick) {
          countUpTo(tick);
          Timed timed = listed.remove();
          out.add(new Event.Remark(timed.pc(), timed.change()));
          if (timed.change() instanceof Change.SyscallEntry) {
            countUpTo(tick + 1);
          }
        }
        for (InputSites.Site site : sitesOfBlocks.get(line.blockNumberOf(run))) {
          long pc = site.instruction().pc();
          boolean mayGoOn = run == end - 1 || line.block(line.blockNumberOf(run + 1)).pc() == pc;
          special(thread, site, tick + site.index(), mayGoOn);
        }
      }
    }

    /** {@code mayGoOn} unless another instruction is known to have come next. */
    private void special(GuestThread thread, InputSites.Site site, int tick, boolean mayGoOn) {
      Lifted instruction = site.instruction();
      if (site.entry() != null) {
        if (out.words - wordsCounted > MOST_WORDS_OF_A_RUN) {
          countUpTo(tick);
        }
        long[] words = InputSites.wordsOf(site.entry(), passing(tick));
        out.add(words);
        listener.see(thread, segment.info().startTime() + tick, instruction.pc(), words);
      } else if (!(instruction.control() instanceof Control.Repeat)) {
        alone(new Event.Saved(writesOf(passing(tick).accesses())), tick);
      } else if (mayGoOn && isUnfinished(instruction, passing(tick))) {
        alone(
            new Event.Unfinished(replay.register(Register.RCX), replay.register(Register.RFLAGS)),
            tick);
      }
    }

    private void alone(Event announcement, int tick) {
      countUpTo(tick);
      out.add(announcement);
      countUpTo(tick + 1);
    }

    private Replay passing(int tick) {
      if (!replaying) {
        replaying = true;
        replay.start(segment, Replay.Detail.REGISTERS);
      }
      InputSites.pass(replay, tick);
      return replay;
    }

    private void countUpTo(int tick) {
      if (tick > counted) {
        out.add(new Event.Ran(tick - counted));
        counted = tick;
        wordsCounted = out.words;
      }
    }

    private long tickOfListed() {
      return listed.isEmpty()
          ? Long.MAX_VALUE
          : listed.element().time() - segment.info().startTime();
    }
  }

  private static boolean isUnfinished(Lifted repeat, Replay after) {
    boolean equal = (after.register(Register.RFLAGS) & Flags.ZERO) != 0;
    boolean ended =
        repeat.decoded().getRflagsModified() != 0 && equal == repeat.decoded().getRepnePrefix();
    return after.register(Register.RCX) != 0 && !ended;
  }

  private static List<Change.MemoryWrite> writesOf(Effects accesses) {
    return IntStream.range(0, accesses.count())
        .filter(accesses::isWrite)
        .mapToObj(row -> new Change.MemoryWrite(accesses.address(row), accesses.bytes(row)))
        .toList();
  }
}
