package dev.copal.symbols.elf;

import java.util.List;
import java.util.OptionalLong;

/** A part of the file that the loader maps: {@code fileSize} bytes, then zeros. */
public record LoadSegment(
    long fileOffset,
    long address,
    long fileSize,
    long memorySize,
    boolean writable,
    boolean executable) {
  public boolean contains(long elfAddress) {
    return elfAddress >= address && elfAddress - address < memorySize;
  }

  /** The ELF address of an offset in the file that has these segments. */
  public static OptionalLong addressOf(List<LoadSegment> segments, long offset) {
    for (LoadSegment segment : segments) {
      if (offset >= segment.fileOffset && offset - segment.fileOffset < segment.fileSize) {
        return OptionalLong.of(segment.address + offset - segment.fileOffset);
      }
    }
    return OptionalLong.empty();
  }
}
