package dev.copal.program.origin;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.calls.Calls;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.store.Trace;
import dev.copal.x86.Disassembler;
import dev.copal.x86.flow.DecodedInstruction;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Follows values back to their sources. Thread-safe.
 *
 * <pre>
 * List&lt;OriginStep&gt; steps = origins.of(new Place.InMemory(space, address, 8), time);
 * </pre>
 */
public final class Origins {
  /** The largest place that can be asked about. */
  public static final int MOST_BYTES = 1 << 20;

  /** How many writes are followed, unless the caller gives a limit. */
  public static final int MOST_WRITES = 250_000;

  /** The lookups and caches that all searches in one recording share. */
  record Lookups(
      Recording recording,
      InstructionCache instructions,
      RegisterWriters registerWriters,
      SavedRegisters savedRegisters,
      KernelMoves kernel,
      InitialContents initialContents) {

    /** Says where a tick took each byte that it may have written. */
    Function<Cell, Source> sourcesAt(Tick tick, Collection<Cell> asked) {
      if (tick.block() == null) {
        return kernel.of(tick);
      }
      ExecutedInstruction executed = executedAt(tick);
      return executed == null ? _ -> Source.COMPUTED : executed.sources(asked);
    }

    /** Null for a step of the kernel, or an instruction that the decoder does not know. */
    @Nullable ExecutedInstruction executedAt(Tick tick) {
      Block block = tick.block();
      DecodedInstruction instruction =
          block == null ? null : instructions.at(block, tick.instruction());
      return instruction == null
          ? null
          : new ExecutedInstruction(recording, instruction, tick.thread(), tick.time());
    }

    MemoryBytes read(Place place, long time) {
      return switch (place) {
        case Place.InMemory(int space, long address, int size) ->
            recording.memory().read(space, address, size, time);
        case Place.InRegister part -> {
          ThreadState state = recording.registers().of(part.tid(), time);
          BitSet known = new BitSet();
          known.set(0, part.size(), state != null);
          yield new MemoryBytes(
              state == null ? new byte[part.size()] : Bytes.in(state, part), known);
        }
      };
    }
  }

  private final Recording recording;
  private final Calls calls;
  private @Nullable Lookups lookups;

  /** Creating it is cheap: it reads nothing of the trace until the first search. */
  public Origins(Recording recording, Calls calls) {
    this.calls = calls;
    this.recording = recording;
  }

  /**
   * The writes that brought a place's bytes there before a tick, the latest first. Each byte ends
   * in a step that {@link OriginStep.Kind#isSource}, unless it only extends others to a wider size.
   */
  public List<OriginStep> of(Place place, long time) {
    return of(place, time, MOST_WRITES);
  }

  /** As {@link #of(Place, long)}, but gives up after looking at {@code mostWrites} writes. */
  public List<OriginStep> of(Place place, long time, int mostWrites) {
    return of(place, time, mostWrites, Integer.MAX_VALUE);
  }

  /**
   * As {@link #of(Place, long, int)}, but also gives up after reading {@code mostSegments}
   * segments.
   */
  public List<OriginStep> of(Place place, long time, int mostWrites, int mostSegments) {
    if (place.size() < 1 || place.size() > MOST_BYTES) {
      throw new IllegalArgumentException(
          "the size must be from 1 to " + MOST_BYTES + ", not " + place.size());
    } else if (place instanceof Place.InRegister part
        && (part.firstByte() < 0 || part.firstByte() > part.register().size() - part.size())) {
      throw new IllegalArgumentException(
          part.register().name() + " has only " + part.register().size() + " bytes");
    }
    Trace trace = recording.trace();
    return time < recording.firstTime() || trace.startTime() == trace.endTime()
        ? List.of()
        : new BackwardSearch(recording, lookups(), new WorkLimit(mostWrites, mostSegments))
            .follow(place, time);
  }

  /** What the instruction of a tick read. Ask {@link #of} about each at that tick's time. */
  public List<Input> inputsOf(Tick tick) {
    ExecutedInstruction executed = tick.block() == null ? null : lookups().executedAt(tick);
    return executed == null ? List.of() : executed.inputs();
  }

  /** The instruction that a thread is about to run, or null if there is no code to read there. */
  public @Nullable Attempt attemptAt(GuestThread thread, long pc, long time) {
    MemoryBytes code =
        recording.memory().read(thread.space(), pc, Disassembler.LONGEST_INSTRUCTION, time);
    DecodedInstruction instruction =
        lookups().instructions().decode(Arrays.copyOf(code.bytes(), code.knownPrefix()), pc);
    return instruction == null
        ? null
        : new ExecutedInstruction(recording, instruction, thread, time).attempt();
  }

  private synchronized Lookups lookups() {
    if (lookups == null) {
      InstructionCache instructions = new InstructionCache(recording.trace());
      lookups =
          new Lookups(
              recording,
              instructions,
              new RegisterWriters(recording, instructions),
              new SavedRegisters(recording, calls, instructions),
              new KernelMoves(recording),
              new InitialContents(recording));
    }
    return lookups;
  }
}
