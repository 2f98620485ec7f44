package dev.copal.program.divert;

import dev.copal.index.lookup.ThreadState;
import dev.copal.program.Program;
import dev.copal.program.io.StandardStream;
import dev.copal.program.names.ShortNames;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The copy of a process in which the calls of one expression are made. It shows what they print,
 * and stops one that does not return. Closing it throws away all that they did.
 */
public final class ProcessCopy implements AutoCloseable {
  /** The bytes below the stack pointer that a function may use without moving it. */
  public static final int RED_ZONE = 128;

  public static final String NO_ROOM = "the stack has no room for a call";

  private static final long MOST_INSTRUCTIONS = 2_000_000_000L;
  private static final long INSTRUCTIONS_BETWEEN_CHECKS = 4_000_000;
  private static final int MOST_PRINTED_MEGABYTES = 4;

  /** For code whose instructions are slow to answer, such as a loop that reads the clock. */
  private static final Duration LONGEST_CALL = Duration.ofSeconds(30);

  private static final int STACK_ALIGNMENT = 16;
  private static final long DIRECTION_FLAG = 1 << 10;

  /** The user who has asked for a call. */
  public interface Console {
    /** One or more whole lines, without control characters. */
    void print(StandardStream stream, String lines);

    boolean isInterrupted();
  }

  private final Symbols symbols;
  private final GuestThread thread;
  private final long time;
  private final Console console;
  private final OutputBuffers buffers;
  private final Diversion diversion;
  private boolean hasRun;

  /** A buffer may then have been written and not yet emptied, and a flush would repeat it. */
  private boolean pausedInPrinting;

  /** See {@link Diversion.Source#open}. No code runs until the first {@link #call}. */
  public ProcessCopy(
      Diversion.Source source, Program program, GuestThread thread, long time, Console console) {
    this.thread = thread;
    this.time = time;
    this.console = console;
    symbols = program.symbols();
    buffers = new OutputBuffers(program, thread, time);
    diversion = source.open(program, thread, time);
  }

  /** As many of the bytes as are mapped. */
  public byte[] read(long address, int length) {
    return diversion.read(address, length);
  }

  /** Zero if it is not mapped. */
  public long word(long address) {
    byte[] bytes = read(address, Long.BYTES);
    return bytes.length == Long.BYTES
        ? ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong()
        : 0;
  }

  /** False, with nothing written, unless all the bytes are mapped. */
  public boolean write(long address, byte[] bytes) {
    return diversion.write(address, bytes);
  }

  /**
   * Runs a function, and gives the registers that it returns with.
   *
   * @param entry the registers at its first instruction. The return address must be on the stack,
   *     and be one at which no code runs.
   * @throws CallStopped if it does not return
   */
  public ThreadState call(ThreadState entry) {
    if (!hasRun) {
      // What the program had printed before, and not yet written, is not the call's.
      flush(entry, (_, _) -> {});
      hasRun = true;
    }
    PrintedLines printed = new PrintedLines(console::print);
    String why = run(entry, printed);
    ThreadState last = diversion.registers();
    if (!pausedInPrinting) {
      flush(entry, printed::add);
    }
    printed.finish();
    if (why != null) {
      throw new CallStopped("the call was stopped%s: %s".formatted(placeOf(last.rip()), why));
    }
    return last;
  }

  @Override
  public void close() {
    diversion.close();
  }

  /** Null if the function returns, or else why not. */
  private @Nullable String run(ThreadState entry, PrintedLines printed) {
    Set<Long> returnAddress = Set.of(word(entry.slots()[Register.RSP]));
    enter(entry);
    long start = System.nanoTime();
    for (long given = 0; given < MOST_INSTRUCTIONS; given += INSTRUCTIONS_BETWEEN_CHECKS) {
      long before = printed.count();
      Diversion.End end = diversion.run(returnAddress, INSTRUCTIONS_BETWEEN_CHECKS, printed::add);
      pausedInPrinting = end instanceof Diversion.Paused && printed.count() > before;
      if (!(end instanceof Diversion.Paused)) {
        return end instanceof Diversion.Stuck(String why) ? why : null;
      } else if (console.isInterrupted()) {
        return "it was interrupted";
      } else if (printed.count() > (long) MOST_PRINTED_MEGABYTES << 20) {
        return "it has printed more than " + MOST_PRINTED_MEGABYTES + " MB";
      } else if (System.nanoTime() - start > LONGEST_CALL.toNanos()) {
        return "it has reached its limit of " + LONGEST_CALL.toSeconds() + " seconds";
      }
    }
    return "it has reached its limit of instructions";
  }

  /** A flush that fails, as it does before the C library is ready, has nothing to show. */
  private void flush(ThreadState entry, BiConsumer<StandardStream, byte[]> printing) {
    long stack = (entry.slots()[Register.RSP] & -STACK_ALIGNMENT) - Long.BYTES;
    if (!write(stack, bytesOf(stack))) {
      return;
    }
    for (OutputBuffers.Flush flush : buffers.flushes(this::word)) {
      long[] slots = entry.slots().clone();
      slots[Register.RSP] = stack;
      slots[Register.RDI] = flush.stream();
      enter(new ThreadState(flush.function(), slots));
      diversion.run(Set.of(stack), INSTRUCTIONS_BETWEEN_CHECKS, printing);
    }
  }

  /** The thread may have been anywhere, but a function expects no direction flag or x87 values. */
  private void enter(ThreadState entry) {
    long[] slots = entry.slots().clone();
    slots[Register.RFLAGS] &= ~DIRECTION_FLAG;
    slots[Register.FTW] = 0;
    diversion.setRegisters(new ThreadState(entry.rip(), slots));
  }

  private String placeOf(long pc) {
    SourcePlace place = symbols.at(thread.space(), pc, time);
    return (place.function() == null
            ? " at 0x%x".formatted(pc)
            : " in " + ShortNames.of(place.function()))
        + (place.hasOwnSource() ? " at " + place.fileName() + ":" + place.line() : "");
  }

  static byte[] bytesOf(long word) {
    return ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(word).array();
  }
}
