package dev.copal.program.values;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.index.lookup.memory.MappingLife;
import dev.copal.program.calls.CallSpans;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Allocation;
import dev.copal.program.heap.Heap;
import dev.copal.program.names.Symbols;
import dev.copal.program.names.ThreadStorage;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.FunctionFrame;
import dev.copal.symbols.values.Value;
import dev.copal.symbols.values.Variable;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Says for how long some bytes are one object. Before and after that, the same addresses hold other
 * things.
 */
final class ObjectLives {
  /** A function that calls nothing may use this much below the stack pointer. */
  private static final int RED_ZONE = 128;

  /** The copies of an object, and whether it held its bytes at the time of a write to one. */
  record Life(List<VariableLife> copies, Predicate<Access> holds) {
    Life(List<VariableLife> copies) {
      this(copies, _ -> true);
    }
  }

  /** A variable by its function's entry and its name. */
  private record Identity(@Nullable Die function, String name) {}

  private final Recording recording;
  private final Symbols symbols;
  private final Calls calls;
  private final CallSpans spans;
  private final Heap heap;
  private final Values values;
  private final VariableLives variables;

  ObjectLives(
      Recording recording,
      Symbols symbols,
      Calls calls,
      CallSpans spans,
      Heap heap,
      Values values) {
    this.recording = recording;
    this.symbols = symbols;
    this.calls = calls;
    this.spans = spans;
    this.heap = heap;
    this.values = values;
    variables = new VariableLives(recording, symbols);
  }

  /** An array with its bounds fixed, and without any descriptor. */
  static Value elementsOf(Value array) {
    try {
      ArrayShape shape = ArrayShape.of(array);
      if (shape.stride() != shape.first().size()) {
        throw Unavailable.because("not contiguous");
      }
      return array.other(
          new DataType.ArrayOf(shape.first().type(), shape.dimension()), shape.first().location());
    } catch (Unavailable e) {
      throw new IllegalArgumentException("that array is " + e.text(), e);
    }
  }

  Life of(ThreadView view, long address, long size, boolean oneProcess, boolean oneThread) {
    int space = view.thread().space();
    long time = view.time();
    ProcessImage image =
        Objects.requireNonNull(recording.processes().at(view.thread().pid(), time));
    LoadedModule module = symbols.moduleAt(space, address, time);
    if (module != null) {
      long from =
          image.inherited() && module.startTime() <= image.startTime() ? 0 : module.startTime();
      List<VariableLife> copies =
          new ArrayList<>(
              oneProcess
                  ? List.of()
                  : variables.at(image, address, size).stream().skip(1).toList());
      copies.addFirst(new VariableLife(space, address, size, from, module.endTime()));
      return new Life(copies);
    }
    Life local = onStack(view.thread(), time, address, size);
    ThreadStorage.Copy copy =
        local != null ? null : view.storage().variableAt(address, view.threadPointer());
    if (copy != null) {
      OptionalInt tid = oneThread ? OptionalInt.of(view.thread().tid()) : OptionalInt.empty();
      return new Life(
          variables.inThreads(image, copy, tid).stream()
              .map(life -> life.part(address - copy.address(), size))
              .toList());
    }
    Allocation block = local != null ? null : heap.at(space, address, time);
    if (block != null && !block.isFreedAt(time)) {
      return inHeap(space, block, address, size);
    }
    for (ThreadLife other : recording.processes().threadsAt(image.pid(), time)) {
      local =
          local != null
              ? local
              : onStack(new GuestThread(image.pid(), other.tid(), space), time, address, size);
    }
    return local != null
        ? local
        : block != null
            ? inHeap(space, block, address, size)
            : inMapping(space, address, size, time);
  }

  /** The allocator writes to a block as it frees it, which is no write to the object. */
  private Life inHeap(int space, Allocation block, long address, long size) {
    long end = block.freeTime();
    if (end != Recording.NEVER) {
      List<StackFrame> stack = calls.stackAt(recording.threadAt(end).tid(), end);
      for (int depth = 0;
          depth < stack.size()
              && (depth == 0 || isSameCall(stack.get(depth), stack.get(depth - 1)));
          depth++) {
        end = Math.min(end, stack.get(depth).callTime().orElse(end));
      }
    }
    return new Life(List.of(new VariableLife(space, address, size, block.time(), end)));
  }

  /**
   * Inlined functions, and a function and the one that it jumped to, share their return address.
   */
  private static boolean isSameCall(StackFrame one, StackFrame other) {
    StackFrame.Activation first = one.activation();
    StackFrame.Activation second = other.activation();
    return first != null && second != null && first.cfa().equals(second.cfa());
  }

  private Life inMapping(int space, long address, long size, long time) {
    MappingLife life =
        recording.spaces().mappings().stream()
            .filter(
                each ->
                    each.space() == space
                        && each.startTime() < time
                        && time <= each.endTime()
                        && each.mapping().start() <= address
                        && address < each.mapping().end())
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "nothing is mapped at 0x%x then".formatted(address)));
    long from = 0;
    long to = Recording.NEVER;
    for (Timed timed : recording.trace().history()) {
      boolean replaces =
          timed.thread().space() == life.space()
              && switch (timed.change()) {
                case Change.Mapped(Mapping mapping) ->
                    mapping.start() <= address && address < mapping.end();
                case Change.Unmapped(long start, long end) -> start <= address && address < end;
                default -> false;
              };
      from = replaces && timed.time() < time ? timed.time() : from;
      to = replaces && timed.time() >= time ? Math.min(to, timed.time()) : to;
    }
    return new Life(List.of(new VariableLife(space, address, size, from, to)));
  }

  private @Nullable Life onStack(GuestThread thread, long time, long address, long size) {
    List<StackFrame> holders = framesHolding(thread, time, address);
    if (holders.isEmpty()) {
      return null;
    }
    OptionalLong call = holders.getFirst().callTime();
    long end =
        call.isEmpty()
            ? Recording.NEVER
            : spans.lastTime(call.getAsLong(), thread.pid(), time).stream()
                .map(last -> last + 1)
                .findAny()
                .orElse(Recording.NEVER);
    Set<Identity> own = variablesAt(holders, thread, time, address, size);
    Map<Long, Boolean> byPc = new HashMap<>();
    return new Life(
        List.of(new VariableLife(thread.space(), address, size, call.orElse(0), end)),
        write -> {
          // Before a fork, the frame was the parent's.
          GuestThread owner =
              write.tick().thread().pid() == thread.pid() ? thread : write.tick().thread();
          List<StackFrame> then = framesHolding(owner, write.time(), address);
          if (then.isEmpty() || !then.getFirst().callTime().equals(call)) {
            return false;
          }
          // Variables of different blocks can share a slot.
          return own.isEmpty()
              || byPc.computeIfAbsent(
                  Objects.requireNonNull(then.getFirst().activation()).pc(),
                  _ -> {
                    Set<Identity> there = variablesAt(then, owner, write.time(), address, size);
                    return there.isEmpty() || !Collections.disjoint(there, own);
                  });
        });
  }

  /** The frame whose part of a thread's stack has an address, with those inlined in it. */
  private List<StackFrame> framesHolding(GuestThread thread, long time, long address) {
    List<StackFrame> stack = calls.stackAt(thread.tid(), time);
    StackFrame.Activation innermost = stack.isEmpty() ? null : stack.getFirst().activation();
    return stack.stream()
        .filter(
            frame -> {
              StackFrame.Activation each = frame.activation();
              return each != null
                  && !each.replaced()
                  && address >= each.sp() - (each.equals(innermost) ? RED_ZONE : 0)
                  && address < each.cfa().orElse(0);
            })
        .toList();
  }

  private Set<Identity> variablesAt(
      List<StackFrame> frames, GuestThread thread, long time, long address, long size) {
    Set<Identity> found = new HashSet<>();
    for (StackFrame each : frames) {
      FunctionFrame frame = Objects.requireNonNull(values.frame(each, thread, time));
      for (Variable variable : frame.variables()) {
        long start = variable.value().address().orElse(Long.MAX_VALUE);
        if (start < address + size && address < start + variable.value().size()) {
          found.add(new Identity(frame.scope(), variable.name()));
        }
      }
    }
    return found;
  }
}
