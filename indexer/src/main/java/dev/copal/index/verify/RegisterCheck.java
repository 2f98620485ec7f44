package dev.copal.index.verify;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.Replay;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Adds up one segment's register writes and compares the result with each checkpoint. What comes
 * before the segment has given a thread's registers waits for {@link #joinTo}, so segments can be
 * checked in any order.
 */
final class RegisterCheck {
  private sealed interface Waiting {}

  private record EarlyWrite(int tid, Change.RegisterWrite write) implements Waiting {}

  private record EarlyCheckpoint(long time, GuestThread thread, Event.Checkpoint checkpoint)
      implements Waiting {}

  private final SegmentInfo segment;
  int checkpoints;

  private final List<Waiting> waiting = new ArrayList<>();
  private final Map<Integer, long[]> threads = new HashMap<>();
  private final ByteBuffer wide =
      ByteBuffer.allocate(RecipeStep.LARGEST_ACCESS).order(ByteOrder.LITTLE_ENDIAN);
  private @Nullable Disagreement found;

  RegisterCheck(SegmentInfo segment) {
    this.segment = segment;
  }

  /** Takes what a replay with {@link Replay.Detail#REGISTERS} has just passed. */
  void see(Replay replay) {
    if (found != null) {
      return;
    }
    int tid = replay.thread().tid();
    switch (replay.event()) {
      case null -> apply(threads.get(tid), replay.registerWrites());
      case Event.Checkpoint checkpoint -> check(replay, checkpoint);
      case Event.KernelStep step -> step.changes().forEach(change -> apply(tid, change));
      default -> {}
    }
  }

  /** Goes on from the registers that earlier segments left, and gives the first disagreement. */
  @Nullable Disagreement joinTo(Map<Integer, long[]> earlier) {
    for (Waiting next : waiting) {
      switch (next) {
        case EarlyWrite(int tid, Change.RegisterWrite(int slot, long value)) -> {
          long[] registers = earlier.get(tid);
          if (registers != null) {
            registers[slot] = value;
          }
        }
        case EarlyCheckpoint(long time, GuestThread thread, Event.Checkpoint(long[] real)) -> {
          Disagreement first = compare(time, thread, earlier.get(thread.tid()), real);
          if (first != null) {
            return first;
          }
        }
      }
    }
    earlier.putAll(threads);
    return found;
  }

  private void check(Replay replay, Event.Checkpoint checkpoint) {
    checkpoints++;
    long time = segment.startTime() + replay.tick();
    GuestThread thread = replay.thread();
    long[] real = checkpoint.registers();
    long[] summed = threads.put(thread.tid(), real.clone());
    if (summed == null) {
      waiting.add(new EarlyCheckpoint(time, thread, checkpoint));
    }
    found = compare(time, thread, summed, real);
    if (found == null) {
      found = compare(time, thread, replay.registersBeforeEvent(), real);
    }
  }

  private void apply(int tid, Change change) {
    long[] registers = threads.get(tid);
    if (change instanceof Change.RegistersSet set) {
      threads.put(tid, set.registers().clone());
    } else if (change instanceof Change.RegisterWrite write) {
      if (registers == null) {
        waiting.add(new EarlyWrite(tid, write));
      } else {
        registers[write.slot()] = write.value();
      }
    }
  }

  private void apply(long @Nullable [] registers, Effects writes) {
    if (registers == null) {
      return;
    }
    for (int row = 0, count = writes.count(); row < count; row++) {
      int slot = (int) writes.address(row);
      int size = writes.size(row);
      if (size <= Long.BYTES) {
        registers[slot] = writes.value(row);
        continue;
      }
      wide.putLong((size - 1) & -Long.BYTES, 0);
      writes.copyBytes(row, wide.array(), 0);
      for (int at = 0; at < size; at += Long.BYTES) {
        registers[slot++] = wide.getLong(at);
      }
    }
  }

  private static @Nullable Disagreement compare(
      long time, GuestThread thread, long @Nullable [] history, long[] real) {
    int slot = history == null ? -1 : Arrays.mismatch(history, real);
    if (history == null || slot < 0) {
      return null;
    }
    Register register = Register.at(slot);
    return new Disagreement(
        time,
        thread,
        "the CPU had %s = %s, but the writes before it left %s"
            .formatted(register.name(), text(register, real), text(register, history)));
  }

  private static String text(Register register, long[] registers) {
    int slot = register.slot() + register.slots() - 1;
    StringBuilder text = new StringBuilder("0x").append(Long.toHexString(registers[slot]));
    while (--slot >= register.slot()) {
      text.append('_').append(HexFormat.of().toHexDigits(registers[slot]));
    }
    return text.toString();
  }
}
