package dev.copal.diagnosis.scene;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.Tick;
import dev.copal.program.Program;
import dev.copal.program.addresses.Addresses;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Allocator;
import dev.copal.program.heap.Heap;
import dev.copal.program.io.GuestStrings;
import dev.copal.program.io.Output;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.ShortNames;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.program.origin.Attempt;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.Origins;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The look-ups in a {@link Program} that explanations and findings use. */
public final class Scene {
  /** Other functions of glibc's that work on the heap's own structures. */
  private static final Pattern HEAP_UPKEEP =
      Pattern.compile("malloc_trim|_int_(malloc|free|realloc)|__malloc_arena_thread_freeres");

  private static final int LONGEST_STRING = 400;

  public final Program program;
  public final Recording recording;
  public final Symbols symbols;
  public final Calls calls;
  public final Heap heap;
  public final Origins origins;
  public final Addresses addresses;
  public final Output output;

  public Scene(Program program) {
    this.program = program;
    recording = program.recording();
    symbols = program.symbols();
    calls = program.calls();
    heap = program.heap();
    origins = program.origins();
    addresses = program.addresses();
    output = program.output();
  }

  public List<StackFrame> stack(GuestThread thread, long time) {
    return calls.stackAt(thread.tid(), time);
  }

  public List<StackFrame> stack(Tick tick) {
    return stack(tick.thread(), tick.time());
  }

  public Tick tick(long time) {
    return Objects.requireNonNull(recording.tickAt(time));
  }

  /** A moment at the innermost line of the program's own. */
  public Moment moment(Tick tick, Action action) {
    return new Moment(tick.time(), tick.thread().pid(), ownPlace(tick), action);
  }

  public SourcePlace ownPlace(Tick tick) {
    Block block = tick.block();
    SourcePlace place = block == null ? SourcePlace.UNKNOWN : symbols.of(block, tick.instruction());
    return place.hasOwnSource() ? place : ownPlace(stack(tick));
  }

  public static SourcePlace ownPlace(List<StackFrame> stack) {
    return stack.isEmpty() ? SourcePlace.UNKNOWN : stack.get(ownDepth(stack)).place();
  }

  public static int ownDepth(List<StackFrame> stack) {
    return OwnCode.depthIn(stack.stream().map(StackFrame::place).toList());
  }

  /** The function of a library that the program's own code was in at a tick, if any. */
  public @Nullable String libraryCall(Tick tick) {
    Block block = tick.block();
    SourcePlace place = block == null ? SourcePlace.UNKNOWN : symbols.of(block, tick.instruction());
    if (place.hasOwnSource()) {
      return null;
    }
    List<StackFrame> stack = stack(tick);
    int depth = ownDepth(stack);
    String name = depth == 0 ? null : stack.get(depth - 1).place().function();
    return name == null ? null : ShortNames.of(name);
  }

  /** The instruction that called a frame of a stack, or else the frame's first. */
  public Tick callOf(StackFrame frame, List<StackFrame> stack) {
    for (StackFrame outer : stack.subList(stack.indexOf(frame), stack.size())) {
      if (outer.activation() != null && !outer.activation().equals(frame.activation())) {
        return tick(Math.max(outer.activation().leftTime(), recording.firstTime()));
      }
    }
    return tick(entryTime(frame));
  }

  /** The outermost frame of one of some functions, inside the program's own code. */
  public static @Nullable StackFrame frameOf(List<StackFrame> stack, Pattern functions) {
    return frameOf(stack, functions.asMatchPredicate());
  }

  private static @Nullable StackFrame frameOf(List<StackFrame> stack, Predicate<String> functions) {
    StackFrame found = null;
    for (StackFrame frame : stack) {
      String name = frame.place().function();
      if (name != null && functions.test(name) && entryTime(frame) >= 0) {
        found = frame;
      } else if (frame.activation() == null || frame.place().hasOwnSource()) {
        break;
      }
    }
    return found;
  }

  public static @Nullable StackFrame allocatorIn(List<StackFrame> stack) {
    return frameOf(
        stack, name -> Allocator.named(name) != null || HEAP_UPKEEP.matcher(name).matches());
  }

  /** The time of a frame's first instruction, or -1. */
  public static long entryTime(StackFrame frame) {
    return frame.callTime().orElse(-1);
  }

  /** What the instruction at a tick read, or would have read if it had not faulted. */
  public List<Input> inputs(Tick tick) {
    Attempt attempt =
        tick.byKernel() ? origins.attemptAt(tick.thread(), tick.pc(), tick.time()) : null;
    return attempt != null ? attempt.inputs() : origins.inputsOf(tick);
  }

  public long register(GuestThread thread, int slot, long time) {
    ThreadState state = recording.registers().of(thread.tid(), time);
    return state == null ? 0 : state.slots()[slot];
  }

  public static Place registerPlace(GuestThread thread, int slot) {
    return new Place.InRegister(thread.tid(), Register.at(slot), 0, Long.BYTES);
  }

  /** The first 8 bytes at most. */
  public long value(Place place, long time) {
    return switch (place) {
      case Place.InMemory(int space, long address, int size) ->
          recording.memory().read(space, address, size, time).value();
      case Place.InRegister part -> {
        ThreadState state = Objects.requireNonNull(recording.registers().of(part.tid(), time));
        long word =
            part.register().equals(Place.RIP) ? state.rip() : state.slots()[part.register().slot()];
        int bits = Math.min(part.size(), Long.BYTES) * Byte.SIZE;
        yield word >>> (part.firstByte() * Byte.SIZE) & -1L >>> -bits;
      }
    };
  }

  public String string(int space, long address, long time) {
    return GuestStrings.at(recording.memory(), space, address, LONGEST_STRING, time);
  }

  /** The last call of one of some functions between two times. */
  public @Nullable Call lastCall(
      Pattern functions, Predicate<GuestThread> by, long from, long before) {
    return calls.last(
        callee -> callee.name() != null && functions.matcher(callee.name()).matches(),
        by,
        from,
        before);
  }

  public boolean isInAllocator(Tick tick) {
    return allocatorIn(stack(tick)) != null;
  }
}
