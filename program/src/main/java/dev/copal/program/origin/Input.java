package dev.copal.program.origin;

import org.jspecify.annotations.Nullable;

/**
 * Something that an instruction read.
 *
 * @param name of a register as the instruction has it, such as {@code eax}; null for memory
 * @param bytes as they were just before it; null if they are not known
 * @param forAddress whether it only served to find an operand in memory
 */
@SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
public record Input(
    Place place, @Nullable String name, byte @Nullable [] bytes, boolean forAddress) {

  /** The first 8 bytes at most, zero-extended; 0 if they are not known. */
  public long value() {
    return bytes == null ? 0 : Bytes.littleEndian(bytes);
  }
}
