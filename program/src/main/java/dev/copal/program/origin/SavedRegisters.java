package dev.copal.program.origin;

import dev.copal.base.syscalls.ByteRange;
import dev.copal.index.Recording;
import dev.copal.index.tables.Scope;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.CodeAddress;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Trace;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Passes over the calls that only save a register and restore it, of which there can be millions.
 * By the calling convention such a register has what its function last put there, or else what it
 * had when that function was called. The values at both ends are compared, so a call that broke the
 * convention is not passed over.
 */
final class SavedRegisters {
  /** rbx, rbp and r12 to r15. */
  private static final Set<Integer> CALLEE_SAVED =
      Set.of(Register.RBX, Register.RBP, 12, 13, 14, 15);

  /** Each costs a stack. A function that calls itself has writes that are not this call's. */
  private static final int MOST_OTHER_CALLS = 64;

  private final Recording recording;
  private final Calls calls;
  private final InstructionCache instructions;

  SavedRegisters(Recording recording, Calls calls, InstructionCache instructions) {
    this.recording = recording;
    this.calls = calls;
    this.instructions = instructions;
  }

  /**
   * An earlier time since which the register has only been saved and restored, or else this one.
   */
  long heldSince(int tid, Register register, long time) {
    if (!CALLEE_SAVED.contains(register.slot())) {
      return time;
    }
    long since = time;
    for (StackFrame frame : calls.stackAt(tid, time)) {
      StackFrame.Activation own = frame.activation();
      if (own == null) {
        break;
      } else if (frame.inlineDepth() == 0 && own.entryTime().isPresent()) {
        since = afterOwnWrite(tid, register, own, since);
        if (since != own.entryTime().getAsLong()) {
          break;
        }
      }
    }
    return valueAt(tid, register, since) == valueAt(tid, register, time) ? since : time;
  }

  /**
   * Just after a call's last write before a time, or its start if it made none. If that is hard to
   * find, a later time.
   */
  private long afterOwnWrite(int tid, Register register, StackFrame.Activation own, long time) {
    long bit = InstructionCache.bitOf(register.slot());
    CodeAddress code = own.code();
    BitSet writers = code == null ? null : writersIn(code, bit);
    long entry = own.entryTime().orElseThrow();
    long before = time;
    for (int tries = 0; writers != null && tries < MOST_OTHER_CALLS; tries++) {
      long write = lastWrite(tid, writers, bit, entry, before);
      if (write < entry) {
        return entry;
      }
      List<Long> entries =
          calls.stackAt(tid, write).stream().map(frame -> frame.callTime().orElse(-1)).toList();
      if (!entries.contains(entry)) {
        return before;
      }
      // A write by an inner call of the same function rules out the whole callee that led to it.
      OptionalLong callee =
          entries.stream().mapToLong(each -> each).filter(each -> each > entry).min();
      if (callee.isEmpty()) {
        return write + 1;
      }
      before = callee.getAsLong();
    }
    return before;
  }

  private long valueAt(int tid, Register register, long time) {
    return Objects.requireNonNull(recording.registers().of(tid, time)).slots()[register.slot()];
  }

  /** The blocks of a function that may write a register. Null if its extent is not known. */
  private @Nullable BitSet writersIn(CodeAddress code, long bit) {
    Symbol function = code.file().functionAt(code.elfAddress()).orElse(null);
    List<ByteRange> parts =
        function == null || function.size() == 0
            ? code.file().describedCodeAt(code.elfAddress()).stream().toList()
            : Stream.concat(
                    Stream.of(function),
                    code.file().symbolsNamed(function.rawName() + ".cold").stream())
                .map(part -> new ByteRange(part.address(), part.size()))
                .toList();
    if (parts.isEmpty()) {
      return null;
    }
    BitSet blocks = new BitSet();
    for (ByteRange part : parts) {
      long start = part.address() + code.loadBias();
      blocks.or(recording.index().blocksWithin(start, start + part.length() - 1));
    }
    for (int id : blocks.stream().toArray()) {
      Block block = recording.trace().blocks().get(id);
      blocks.set(id, instructions.lastWriter(block, block.instructionCount(), bit) >= 0);
    }
    return blocks;
  }

  /**
   * The last time between two at which a thread wrote the register in one of these blocks, or -1.
   */
  private long lastWrite(int tid, BitSet writers, long bit, long from, long before) {
    Trace trace = recording.trace();
    BitSet segments = recording.index().segmentsRunning(writers, Scope.ANY);
    for (int number = segments.previousSetBit(trace.segmentAt(before - 1));
        number >= trace.segmentAt(from);
        number = segments.previousSetBit(number - 1)) {
      Timeline line = recording.segment(number).timeline();
      long start = trace.segments().get(number).startTime();
      for (Timeline.Stretch stretch : line.stretches().reversed()) {
        for (int run = stretch.endRun() - 1;
            stretch.thread().tid() == tid && run >= stretch.firstRun();
            run--) {
          Block block = line.block(line.blockNumberOf(run));
          long time = start + line.tickOf(run);
          int found =
              time < before && writers.get(block.id())
                  ? instructions.lastWriter(
                      block, (int) Math.min(block.ticks(), before - time), bit)
                  : -1;
          if (found >= 0) {
            return time + found;
          }
        }
      }
    }
    return -1;
  }
}
