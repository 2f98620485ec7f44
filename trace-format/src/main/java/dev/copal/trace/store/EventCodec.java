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
 * changes, each with its tick. A light segment keeps everything.
 */
public final class EventCodec {
  private static final int SWITCH = 0;
  private static final int PAUSE = 1;
  private static final int CHECKPOINT = 2;
  private static final int KERNEL_STEP = 3;
  private static final int REMARK = 4;
  private static final int RAN = 5;
  private static final int AT = 6;
  private static final int DIGEST = 7;
  private static final int UNFINISHED = 8;
  private static final int SAVED = 9;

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
    return pack(events, false);
  }

  static byte[] packLight(List<Timeline.Placed> events) {
    return pack(events, true);
  }

  private static byte[] pack(List<Timeline.Placed> events, boolean light) {
    ByteWriter out = new ByteWriter();
    int position = 0;
    for (Timeline.Placed placed : events) {
      if (light || !(placed.event() instanceof Event.Remark)) {
        out.unsigned(placed.position() - position);
        position = placed.position();
        write(out, placed.event(), light);
      }
    }
    return out.toArray();
  }

  private static void write(ByteWriter out, Event event, boolean light) {
    switch (event) {
      case Event.Switch(GuestThread thread) -> {
        out.unsigned(SWITCH);
        ChangeCodec.writeThread(out, thread);
      }
      case Event.Pause(long pc) -> ChangeCodec.numbers(out, PAUSE, pc);
      case Event.Checkpoint(long[] registers) -> ChangeCodec.numbers(out, CHECKPOINT, registers);
      case Event.KernelStep(long pc, List<Change> changes) -> {
        List<Change> kept = new ArrayList<>(changes);
        kept.removeIf(change -> !light && !(change instanceof Change.Effect));
        ChangeCodec.numbers(out, KERNEL_STEP, pc);
        write(out, kept);
      }
      case Event.Remark(long pc, Change change) -> {
        ChangeCodec.numbers(out, REMARK, pc);
        ChangeCodec.write(out, change);
      }
      case Event.Ran(long instructions) -> ChangeCodec.numbers(out, RAN, instructions);
      case Event.At(long pc) -> ChangeCodec.numbers(out, AT, pc);
      case Event.Digest(long value) -> ChangeCodec.numbers(out, DIGEST, value);
      case Event.Unfinished(long count, long flags) ->
          ChangeCodec.numbers(out, UNFINISHED, count, flags);
      case Event.Saved(List<Change.MemoryWrite> writes) -> {
        out.unsigned(SAVED);
        write(out, writes);
      }
    }
  }

  private static void write(ByteWriter out, List<? extends Change> changes) {
    out.unsigned(changes.size());
    changes.forEach(change -> ChangeCodec.write(out, change));
  }

  public static List<Timeline.Placed> unpackFromSegment(byte[] packed) {
    return unpack(packed, false);
  }

  static List<Timeline.Placed> unpackLight(byte[] packed) {
    return unpack(packed, true);
  }

  private static List<Timeline.Placed> unpack(byte[] packed, boolean light) {
    ByteReader in = new ByteReader(packed);
    List<Timeline.Placed> events = new ArrayList<>();
    Allowance allowance = new Allowance();
    int position = 0;
    while (in.hasMore()) {
      position = Math.addExact(position, in.unsignedInt());
      int tag = in.unsignedInt();
      if (tag > (light ? SAVED : KERNEL_STEP)) {
        throw in.malformed("an unknown event");
      }
      events.add(new Timeline.Placed(position, allowance.take(read(in, tag, allowance, light))));
    }
    return events;
  }

  private static Event read(ByteReader in, int tag, Allowance allowance, boolean light) {
    return switch (tag) {
      case SWITCH -> new Event.Switch(ChangeCodec.readThread(in));
      case PAUSE -> new Event.Pause(in.signed());
      case CHECKPOINT -> new Event.Checkpoint(ChangeCodec.numbers(in, Register.SLOTS));
      case KERNEL_STEP -> new Event.KernelStep(in.signed(), changes(in, allowance, light));
      case REMARK -> new Event.Remark(in.signed(), ChangeCodec.read(in));
      case RAN -> new Event.Ran(count(in, in.signed()));
      case AT -> new Event.At(in.signed());
      case DIGEST -> new Event.Digest(in.signed());
      case UNFINISHED -> new Event.Unfinished(in.signed(), in.signed());
      default ->
          new Event.Saved(
              changes(in, allowance, light).stream().map(Change.MemoryWrite.class::cast).toList());
    };
  }

  private static long count(ByteReader in, long value) {
    if (value < 0 || value > Journal.MOST_LIGHT_TICKS) {
      throw in.malformed("a count out of range");
    }
    return value;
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
      time += count(in, in.unsigned());
      into.add(new Timed(time, ChangeCodec.readThread(in), in.signed(), ChangeCodec.read(in)));
    }
  }

  private static List<Change> changes(ByteReader in, Allowance allowance, boolean light) {
    List<Change> changes = new ArrayList<>();
    for (int left = in.count(); left > 0; left--) {
      changes.add(allowance.take(light ? ChangeCodec.read(in) : ChangeCodec.readEffect(in)));
    }
    return changes;
  }
}
