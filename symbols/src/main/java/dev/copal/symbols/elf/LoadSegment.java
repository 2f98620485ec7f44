package dev.copal.symbols.elf;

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
}
