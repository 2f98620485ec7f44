package dev.copal.program.origin;

import dev.copal.index.lookup.Tick;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import dev.copal.x86.Disassembler;
import org.jspecify.annotations.Nullable;

/**
 * One write in the history of a value. Just after {@code tick}, {@code place} held {@code bytes}.
 *
 * @param firstByte which byte of the value that was asked about comes from the first of these
 * @param from where a copy took the first of them
 * @param skipped how many steps were left out just before this one, as repeats of listed ones
 */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public record OriginStep(
    Tick tick,
    Kind kind,
    Place place,
    byte[] bytes,
    int firstByte,
    @Nullable Place from,
    @Nullable String note,
    int skipped) {

  /** What a step did. */
  public enum Kind {
    COPY,
    /** An x87 load or store changed the format of a number. */
    CONVERSION,
    /** One end of a pipe or socket pair between recorded threads. */
    PIPE,
    COMPUTED,
    CONSTANT,
    SYSCALL,
    /** The kernel made it outside a system call, as for a signal handler. */
    KERNEL,
    /** A mapped file held it. */
    FILE,
    /** It was there when the memory, the program or the recording began. */
    INITIAL,
    UNKNOWN;

    /** Whether the bytes are followed no further. */
    public boolean isSource() {
      return this != COPY && this != CONVERSION && this != PIPE;
    }
  }

  public long time() {
    return tick.time();
  }

  /** The first 8 bytes at most, zero-extended. */
  public long value() {
    return Bytes.littleEndian(bytes);
  }

  /** The disassembly of the step, or null for a step of the kernel other than a system call. */
  public @Nullable String instruction() {
    Block block = tick.block();
    if (block == null) {
      return kind == Kind.SYSCALL || kind == Kind.PIPE ? "syscall" : null;
    }
    return Disassembler.text(block.codeOf(tick.instruction()), tick.pc());
  }

  /** The code that took the step; none for bytes that were simply there. */
  public SourcePlace source(Symbols symbols) {
    Block block = tick.block();
    if (block != null) {
      return symbols.of(block, tick.instruction());
    }
    return kind == Kind.FILE || kind == Kind.INITIAL || kind == Kind.UNKNOWN
        ? SourcePlace.UNKNOWN
        : symbols.at(tick.thread().space(), tick.pc(), tick.time());
  }

  OriginStep afterSkipping(int count) {
    return new OriginStep(tick, kind, place, bytes, firstByte, from, note, count);
  }
}
