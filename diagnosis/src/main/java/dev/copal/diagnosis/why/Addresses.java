package dev.copal.diagnosis.why;

import dev.copal.diagnosis.why.Explanation.Moment;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Allocation;
import dev.copal.program.values.Variables;
import dev.copal.symbols.types.Local;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an address is: a variable, or a place in or near a heap block, with that block's life. */
final class Addresses {
  /** How far below an address to look for the block that was overrun. */
  private static final int FARTHEST_OVERRUN = 1 << 16;

  private static final int RED_ZONE = 128;

  private final Scene scene;

  Addresses(Scene scene) {
    this.scene = scene;
  }

  /** In a few words, as the thread of a tick sees it. */
  String name(long address, Tick tick) {
    StackFrame frame = frameHolding(address, tick);
    if (frame != null) {
      Local local = localBelow(address, frame, tick);
      boolean inside = local != null && address - local.address().getAsLong() < local.size();
      return local != null && inside
          ? quoted(local.name(), address - local.address().getAsLong())
          : "the stack";
    }
    ProcessImage process = scene.recording.processes().at(tick.thread().pid(), tick.time());
    String name = process == null ? null : scene.names.describe(process, address, tick.time());
    if (name != null && scene.symbols.code(tick.thread().space(), address, tick.time()) != null) {
      return "`" + name + "`";
    }
    return name != null ? name : Words.hex(address);
  }

  /** The frame whose part of the stack has an address. */
  @Nullable StackFrame frameHolding(long address, Tick tick) {
    long sp = scene.register(tick.thread(), Register.RSP, tick.time());
    if (address < sp - RED_ZONE) {
      return null;
    }
    for (StackFrame frame : scene.stack(tick)) {
      StackFrame.Activation activation = frame.activation();
      if (activation != null && !activation.replaced() && address < activation.cfa().orElse(0)) {
        return frame;
      }
    }
    return null;
  }

  /** The variable of a frame, or of those inlined with it, that starts nearest below an address. */
  @Nullable Local localBelow(long address, StackFrame frame, Tick tick) {
    return locals(frame, tick)
        .filter(local -> local.address().getAsLong() <= address)
        .max(Comparator.comparingLong(local -> local.address().getAsLong()))
        .orElse(null);
  }

  Stream<Local> locals(StackFrame frame, Tick tick) {
    GuestThread thread = tick.thread();
    return scene.stack(tick).stream()
        .filter(each -> Objects.equals(each.activation(), frame.activation()))
        .flatMap(
            each ->
                Variables.of(scene.recording, each, thread.space(), thread.tid(), tick.time())
                    .stream())
        .filter(local -> local.address().isPresent());
  }

  /** The latest block over an address. */
  @Nullable Allocation blockAt(int space, long address, long time) {
    return mayBeHeap(space, address, time) ? scene.heap.at(space, address, time) : null;
  }

  /** Finding blocks is slow, so stacks and modules are ruled out first. */
  boolean mayBeHeap(int space, long address, long time) {
    Mapping page = scene.recording.spaces().pageAt(space, address, time);
    boolean elsewhere =
        Faults.isNull(address)
            || (page != null && page.name().equals("[stack]"))
            || scene.symbols.code(space, address, time) != null;
    return !elsewhere;
  }

  /** The live block that ends nearest below an address. */
  @Nullable Allocation blockBelow(int space, long address, long time) {
    for (long at = address & -Long.BYTES; at > address - FARTHEST_OVERRUN; at -= Long.BYTES) {
      Allocation block = scene.heap.at(space, at, time);
      if (block != null && !block.isFreedAt(time) && block.end() <= address) {
        return block;
      }
    }
    return null;
  }

  /** Adds what an address is, if it is anything. */
  void describe(Inquiry findings, long address, Tick tick) {
    Allocation block = blockAt(tick.thread().space(), address, tick.time());
    String name = name(address, tick);
    if (block == null && name.contains(" past a ")) {
      block = blockBelow(tick.thread().space(), address, tick.time());
    }
    if (!name.equals(Words.hex(address))) {
      String where = Words.in(name);
      findings.add(
          Words.hex(address) + " is " + where,
          block == null ? List.of() : life(block, tick.time()));
    }
  }

  /** As in "a freed 24-byte block". */
  String freed(Allocation block) {
    return predatesTrace(block) ? "a freed block" : "a freed " + block.size() + "-byte block";
  }

  private boolean predatesTrace(Allocation block) {
    return block.time() < scene.recording.trace().startTime();
  }

  /** What happened to a block before a time. */
  List<Moment> life(Allocation block, long time) {
    Moment made = making(block, "allocated");
    return block.isFreedAt(time) ? List.of(freeing(block, "freed"), made) : List.of(made);
  }

  Moment making(Allocation block, String text) {
    String when = predatesTrace(block) ? " before the recording started" : "";
    return new Moment(block.time(), block.thread().pid(), block.caller(), text + when);
  }

  Moment freeing(Allocation block, String text) {
    int pid = scene.recording.threadAt(block.freeTime()).pid();
    return new Moment(block.freeTime(), pid, block.freeCaller(), text);
  }

  private static String quoted(String name, long offset) {
    return "`" + name + (offset == 0 ? "" : "+" + Words.hex(offset)) + "`";
  }
}
