package dev.copal.trace.store;

import dev.copal.trace.model.GuestThread;

/**
 * The transfers of control that decide a segment's stacks: its calls, returns and jumps between
 * functions, without the calls that returned in the ordinary way before anything else happened. So
 * the stacks between segments can be found with no replay. Ticks count from the segment's start.
 *
 * <p>Kinds, blocks and stack pointers repeat exactly where a path does, and so have a column apart
 * from the ticks and the values.
 */
public final class TransferLog {
  /** How many of a watched call's arguments are kept. */
  public static final int ARGUMENTS = 3;

  /** In place of a block, where a thread starts or stops running. */
  public static final int NO_BLOCK = -1;

  private static final int SWITCH = 0;
  private static final int KERNEL_STEP = 1;
  private static final int TRANSFER = 2;
  private static final int STOP = 3;
  private static final int WATCHED = 4;

  /** The three columns. */
  @SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
  public record Packed(byte[] paths, byte[] ticks, byte[] values) {}

  /** Takes the entries of a log in order. */
  public interface Listener {
    void switchTo(GuestThread thread, int tick);

    /** With rsp after the step. */
    void kernelStep(int tick, long sp);

    /**
     * Control goes from one block to another, with these registers between the two.
     *
     * @param from {@link #NO_BLOCK} if the thread starts to run here
     * @param tick at which the second block starts
     * @param rax 0 after a call
     */
    void transfer(int from, int to, int tick, long sp, long rax);

    /** The thread stops running after a block. If that returns, {@code target} says where to. */
    void stop(int from, int tick, long sp, long rax, long target);

    /** The latest transfer enters a watched function, with these {@link #ARGUMENTS}. */
    void watched(long[] arguments);
  }

  /** Makes a log. */
  public static final class Writer implements Listener {
    private final ByteWriter paths = new ByteWriter();
    private final ByteWriter ticks = new ByteWriter();
    private final ByteWriter values = new ByteWriter();
    private final long[] lastArguments = new long[ARGUMENTS];
    private int lastTick;
    private long lastSp;
    private long lastRax;

    @Override
    public void switchTo(GuestThread thread, int tick) {
      begin(SWITCH, tick, lastSp);
      ChangeCodec.writeThread(paths, thread);
    }

    @Override
    public void kernelStep(int tick, long sp) {
      begin(KERNEL_STEP, tick, sp);
    }

    @Override
    public void transfer(int from, int to, int tick, long sp, long rax) {
      begin(TRANSFER, tick, sp);
      paths.signed(from);
      paths.signed((long) to - from);
      result(rax);
    }

    @Override
    public void stop(int from, int tick, long sp, long rax, long target) {
      begin(STOP, tick, sp);
      paths.signed(from);
      paths.signed(target);
      result(rax);
    }

    @Override
    public void watched(long[] arguments) {
      begin(WATCHED, lastTick, lastSp);
      for (int i = 0; i < ARGUMENTS; i++) {
        values.signed(arguments[i] - lastArguments[i]);
        lastArguments[i] = arguments[i];
      }
    }

    public Packed pack() {
      return new Packed(paths.toArray(), ticks.toArray(), values.toArray());
    }

    private void begin(int kind, int tick, long sp) {
      paths.unsigned(kind);
      paths.signed(sp - lastSp);
      ticks.unsigned((long) tick - lastTick);
      lastTick = tick;
      lastSp = sp;
    }

    private void result(long rax) {
      values.flag(rax != 0);
      if (rax != 0) {
        values.signed(rax - lastRax);
        lastRax = rax;
      }
    }
  }

  private final ByteReader paths;
  private final ByteReader ticks;
  private final ByteReader values;
  private final long[] arguments = new long[ARGUMENTS];
  private long lastRax;

  private TransferLog(Packed packed) {
    paths = new ByteReader(packed.paths());
    ticks = new ByteReader(packed.ticks());
    values = new ByteReader(packed.values());
  }

  public static void read(Packed packed, Listener listener) {
    new TransferLog(packed).readAll(listener);
  }

  private void readAll(Listener listener) {
    int tick = 0;
    long sp = 0;
    while (paths.hasMore()) {
      int kind = paths.unsignedInt();
      sp += paths.signed();
      tick = Math.addExact(tick, ticks.unsignedInt());
      switch (kind) {
        case SWITCH -> listener.switchTo(ChangeCodec.readThread(paths), tick);
        case KERNEL_STEP -> listener.kernelStep(tick, sp);
        case TRANSFER -> {
          int from = (int) paths.signed();
          listener.transfer(from, from + (int) paths.signed(), tick, sp, result());
        }
        case STOP -> listener.stop((int) paths.signed(), tick, sp, result(), paths.signed());
        case WATCHED -> {
          for (int i = 0; i < ARGUMENTS; i++) {
            arguments[i] += values.signed();
          }
          listener.watched(arguments);
        }
        default -> throw paths.malformed("an unknown transfer");
      }
    }
  }

  private long result() {
    if (!values.flag()) {
      return 0;
    }
    lastRax += values.signed();
    return lastRax;
  }
}
