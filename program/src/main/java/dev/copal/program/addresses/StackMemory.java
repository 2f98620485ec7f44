package dev.copal.program.addresses;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.values.Values;
import dev.copal.symbols.types.Local;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the thread, the frame and the variable that an address on a stack belongs to. */
public final class StackMemory {
  /** A function may use this much below the stack pointer. */
  private static final int RED_ZONE = 128;

  private final Recording recording;
  private final Calls calls;
  private final Values values;
  private final Map<ThreadLife, Long> firstStackPointers = new ConcurrentHashMap<>();

  StackMemory(Recording recording, Calls calls, Values values) {
    this.recording = recording;
    this.calls = calls;
    this.values = values;
  }

  /** Whether a page is of the stack that the kernel made for a process's first thread. */
  public static boolean isMain(@Nullable Mapping page) {
    return page != null && page.name().equals("[stack]");
  }

  /**
   * Of the frames of the thread that takes a tick, the one whose part of the stack has an address.
   */
  public @Nullable StackFrame frameHolding(long address, Tick tick) {
    ThreadState state = recording.registers().of(tick.thread().tid(), tick.time());
    if (state == null || address < state.slots()[Register.RSP] - RED_ZONE) {
      return null;
    }
    for (StackFrame frame : calls.stackAt(tick.thread().tid(), tick.time())) {
      StackFrame.Activation activation = frame.activation();
      if (activation != null && !activation.replaced() && address < activation.cfa().orElse(0)) {
        return frame;
      }
    }
    return null;
  }

  /** The variables in memory of a frame, and of the functions that are inlined with it. */
  public Stream<Local> localsInMemory(StackFrame frame, Tick tick) {
    return calls.stackAt(tick.thread().tid(), tick.time()).stream()
        .filter(each -> Objects.equals(each.activation(), frame.activation()))
        .flatMap(each -> values.locals(each, tick.thread(), tick.time()).stream())
        .filter(local -> local.address().isPresent());
  }

  /** Null unless the address is in a frame of the thread that takes a tick. */
  @Nullable Pointee localAt(long address, Tick tick) {
    StackFrame frame = frameHolding(address, tick);
    if (frame == null) {
      return null;
    }
    Local below =
        localsInMemory(frame, tick)
            .filter(local -> local.address().getAsLong() <= address)
            .max(Comparator.comparingLong(local -> local.address().getAsLong()))
            .orElse(null);
    long offset = below == null ? 0 : address - below.address().getAsLong();
    return below != null && offset < below.size()
        ? new Pointee.InLocal(below.name(), offset)
        : new Pointee.InFrame();
  }

  /** The living thread that started nearest above the address, in the same mapping. */
  @Nullable ThreadLife owner(ProcessImage process, long address, long time) {
    long end = address;
    for (Mapping mapping : recording.spaces().mappingsAt(process.space(), time)) {
      if (mapping.start() <= address && address < mapping.end() && mapping.allows(Mapping.WRITE)) {
        end = mapping.end();
      }
    }
    ThreadLife owner = null;
    for (ThreadLife thread : recording.processes().threadsAt(process.pid(), time)) {
      long top = firstStackPointers.computeIfAbsent(thread, this::firstStackPointer);
      if (address < top && top <= end && thread.startTime() >= process.startTime()) {
        owner = thread;
        end = top;
      }
    }
    return owner;
  }

  private long firstStackPointer(ThreadLife thread) {
    ThreadState state = recording.registers().of(thread.tid(), thread.startTime() + 1);
    if (state == null || thread.startTime() >= recording.trace().startTime()) {
      return state == null ? 0 : state.slots()[Register.RSP];
    }
    // It is older than the trace, but libc puts a thread's storage just above its stack.
    long sp = state.slots()[Register.RSP];
    long storage = state.slots()[Register.FS_BASE];
    ProcessImage image = recording.processes().at(thread.pid(), recording.firstTime());
    return recording
        .spaces()
        .mappingsAt(image == null ? 0 : image.space(), recording.firstTime())
        .stream()
        .filter(mapping -> mapping.start() <= sp && sp < storage && storage < mapping.end())
        .mapToLong(_ -> storage)
        .findAny()
        .orElse(sp);
  }
}
