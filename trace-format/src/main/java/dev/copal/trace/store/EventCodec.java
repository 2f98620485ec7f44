package dev.copal.trace.store;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.Timeline;
import java.util.ArrayList;
import java.util.List;

/**
 * Events as bytes. A segment keeps what a replay needs: each event after the number of block runs
 * since the last, with only the {@link Change.Effect}s of kernel steps. The journal keeps the other
 * changes, each with its tick.
 */
public final class EventCodec {
  private static final int SWITCH = 0;
  private static final int PAUSE = 1;
  private static final int CHECKPOINT = 2;
  private static final int KERNEL_STEP = 3;

  private EventCodec() {}

  /** Counts a segment's events and changes as they are read, by the memory that they take. */
  private static final class Allowance {
    private static final int OF_REGISTERS = 32;

    private int left = 1 << 22;

    <T> T take(T item) {
      boolean registers = item instanceof Event.Checkpoint || item instanceof Change.RegistersSet;
      left -= registers ? OF_REGISTERS : 1;
      if (left < 0) {
        throw new IllegalArgumentException("a segment has too many events");
      }
      return item;
    }
  }

  static byte[] packForSegment(List<Timeline.Placed> events) {
    ByteWriter out = new ByteWriter();
    int run = 0;
    for (Timeline.Placed placed : events) {
      if (placed.event() instanceof Event.Remark) {
        continue;
      }
      out.unsigned(placed.position() - run);
      run = placed.position();
      switch (placed.event()) {
        case Event.Switch(GuestThread thread) -> {
          out.unsigned(SWITCH);
          ChangeCodec.writeThread(out, thread);
        }
        case Event.Pause(long pc) -> ChangeCodec.numbers(out, PAUSE, pc);
        case Event.Checkpoint(long[] registers) -> ChangeCodec.numbers(out, CHECKPOINT, registers);
        case Event.KernelStep(long pc, List<Change> changes) -> {
          List<Change> effects = new ArrayList<>(changes);
          effects.removeIf(change -> !(change instanceof Change.Effect));
          ChangeCodec.numbers(out, KERNEL_STEP, pc);
          out.unsigned(effects.size());
          effects.forEach(effect -> ChangeCodec.write(out, effect));
        }
        case Event.Remark _ -> throw new AssertionError();
      }
    }
    return out.toArray();
  }

  public static List<Timeline.Placed> unpackFromSegment(byte[] packed) {
    ByteReader in = new ByteReader(packed);
    List<Timeline.Placed> events = new ArrayList<>();
    Allowance allowance = new Allowance();
    int run = 0;
    while (in.hasMore()) {
      run = Math.addExact(run, in.unsignedInt());
      Event event =
          switch (in.unsignedInt()) {
            case SWITCH -> new Event.Switch(ChangeCodec.readThread(in));
            case PAUSE -> new Event.Pause(in.signed());
            case CHECKPOINT -> new Event.Checkpoint(ChangeCodec.numbers(in, Register.SLOTS));
            case KERNEL_STEP -> new Event.KernelStep(in.signed(), changes(in, allowance));
            default -> throw in.malformed("an unknown event");
          };
      events.add(new Timeline.Placed(run, allowance.take(event)));
    }
    return events;
  }

  /** Packs changes whose times count from the start of their segment. */
  public static byte[] packForJournal(List<Timed> changes) {
    ByteWriter out = new ByteWriter();
    long previous = 0;
    for (Timed timed : changes) {
      out.unsigned(timed.time() - previous);
      previous = timed.time();
      ChangeCodec.writeThread(out, timed.thread());
      out.signed(timed.pc());
      ChangeCodec.write(out, timed.change());
    }
    return out.toArray();
  }

  static void unpackFromJournal(byte[] packed, long startTime, List<Timed> into) {
    ByteReader in = new ByteReader(packed);
    long time = startTime;
    while (in.hasMore()) {
      time += in.unsignedInt();
      into.add(new Timed(time, ChangeCodec.readThread(in), in.signed(), ChangeCodec.read(in)));
    }
  }

  private static List<Change> changes(ByteReader in, Allowance allowance) {
    List<Change> changes = new ArrayList<>();
    for (int left = in.count(); left > 0; left--) {
      changes.add(allowance.take(ChangeCodec.readEffect(in)));
    }
    return changes;
  }
}
