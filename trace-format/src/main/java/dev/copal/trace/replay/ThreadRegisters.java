package dev.copal.trace.replay;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The registers of a segment's threads, as its events switch and change them. Those of the running
 * thread are in the slots on which recipes work.
 */
public final class ThreadRegisters {
  private final long[] slots;
  private final Map<Integer, long[]> paused = new HashMap<>();
  private GuestThread thread = new GuestThread(0, 0, 0);
  private boolean known;
  private long @Nullable [] beforeEvent;

  /** The slots are laid out as a {@link Machine}'s. */
  public ThreadRegisters(long[] slots) {
    this.slots = slots;
  }

  /** Forgets them all, for a new segment. */
  public void clear() {
    paused.clear();
    known = false;
  }

  public GuestThread thread() {
    return thread;
  }

  /** A copy of a thread's registers, or null if this segment has not given them so far. */
  long @Nullable [] of(int tid) {
    if (tid == thread.tid() && known) {
      return Arrays.copyOf(slots, Register.SLOTS);
    }
    long[] registers = paused.get(tid);
    return registers == null ? null : registers.clone();
  }

  /** See {@link Replay#registersBeforeEvent}. */
  public long @Nullable [] beforeEvent() {
    return beforeEvent;
  }

  /**
   * Follows an event. The shadow memory, from which loads are predicted, gets the kernel's writes.
   */
  public void apply(Event event, byte[] shadow) {
    switch (event) {
      case Event.Switch(GuestThread other) -> switchTo(other);
      case Event.Checkpoint(long[] registers) -> replace(registers);
      case Event.KernelStep step -> {
        for (Change change : step.changes()) {
          apply(change, shadow);
        }
      }
      case Event.Pause _, Event.Remark _, Event.Light _ -> {}
    }
  }

  private void apply(Change change, byte[] shadow) {
    if (change instanceof Change.MemoryWrite(long address, byte[] bytes)) {
      Machine.remember(shadow, address, bytes);
    } else if (change instanceof Change.RegistersSet set) {
      replace(set.registers());
    } else if (change instanceof Change.RegisterWrite(int slot, long value)) {
      slots[slot] = value;
      slots[Machine.REPORTED + slot] = value;
    }
  }

  private void switchTo(GuestThread other) {
    if (known) {
      paused.put(thread.tid(), Arrays.copyOf(slots, Register.SLOTS));
    }
    thread = other;
    long[] resumed = paused.remove(other.tid());
    known = resumed != null;
    load(resumed != null ? resumed : new long[Register.SLOTS]);
  }

  private void replace(long[] registers) {
    beforeEvent = known ? Arrays.copyOf(slots, Register.SLOTS) : null;
    known = true;
    load(registers);
  }

  private void load(long[] registers) {
    System.arraycopy(registers, 0, slots, 0, Register.SLOTS);
    System.arraycopy(registers, 0, slots, Machine.REPORTED, Register.SLOTS);
  }
}
