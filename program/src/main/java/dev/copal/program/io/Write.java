package dev.copal.program.io;

import dev.copal.trace.model.GuestThread;
import java.util.List;

/**
 * A system call that wrote something.
 *
 * @param time of its {@code syscall} instruction
 * @param pieces the memory that it did write, in order; none if the bytes came from another file
 */
public record Write(long time, GuestThread thread, int descriptor, long size, List<Piece> pieces) {
  /** One buffer. */
  public record Piece(long address, int size) {}
}
