package dev.copal.rerun.follow;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.instrument.Inputs;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Segment;
import dev.copal.x86.Lifter;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the instructions of a full trace that have {@link Inputs}, and what those were. */
public final class InputSites {
  /** An instruction of a block that needs more than counting when it runs again. */
  record Site(int index, Lifted instruction, Inputs.@Nullable Entry entry) {}

  private final Recording recording;
  private final Lifter lifter;
  private final Map<Integer, List<Site>> byBlock = new HashMap<>();

  public InputSites(Recording recording) {
    this.recording = recording;
    lifter = new Lifter(recording.trace().manifest().vectorBytes(), true);
  }

  List<Site> of(Block block) {
    return byBlock.computeIfAbsent(block.id(), _ -> find(block));
  }

  /** The entry of the instruction that took a tick, or null if that has none. */
  public long @Nullable [] entryAt(Tick tick) {
    Block block = tick.block();
    for (Site site : block == null ? List.<Site>of() : of(block)) {
      if (site.index() == tick.instruction() && site.entry() != null) {
        Segment segment = recording.segment(recording.trace().segmentAt(tick.time()));
        Replay replay = new Replay();
        replay.start(segment, Replay.Detail.REGISTERS);
        pass(replay, (int) (tick.time() - segment.info().startTime()));
        return wordsOf(site.entry(), replay);
      }
    }
    return null;
  }

  /** Takes a replay through the instruction of a tick, whose accesses it then has. */
  static void pass(Replay replay, int tick) {
    replay.skipTo(tick);
    while (replay.tick() <= tick && replay.advance(tick + 1)) {
      // The rounds of a long rep come in several batches.
    }
  }

  /** Of the instruction that a replay has just passed. */
  static long[] wordsOf(Inputs.Entry entry, Replay replay) {
    if (entry instanceof Inputs.Produced(List<Integer> slots)) {
      return slots.stream().mapToLong(replay::register).toArray();
    }
    ByteBuffer bytes = ByteBuffer.allocate(entry.words() * Long.BYTES);
    Effects accesses = replay.accesses();
    for (int row = 0; row < accesses.count(); row++) {
      if (accesses.isWrite(row) == entry instanceof Inputs.Stored) {
        bytes.put(accesses.bytes(row));
      }
    }
    long[] words = new long[entry.words()];
    bytes.rewind().order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(words);
    return words;
  }

  private List<Site> find(Block block) {
    MemoryObject object = recording.spaces().object(block.origin().object());
    List<Site> sites = new ArrayList<>();
    for (int i = 0; i < block.instructionCount() && block.ticks() > 0; i++) {
      Lifted lifted = lifter.lift(block.codeOf(i), 0, block.pcOf(i));
      if (lifted == null) {
        continue;
      }
      Inputs.Entry entry = Inputs.of(lifted, object != null && object.isVdso());
      if (entry != null
          || lifted.control() instanceof Control.Repeat
          || (lifted.control() instanceof Control.StateTransfer state && state.saves())) {
        sites.add(new Site(i, lifted, entry));
      }
    }
    return sites.isEmpty() ? List.of() : sites;
  }
}
