package dev.copal.symbols.elf;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;

/**
 * The uncompressed bytes of one part of an ELF file.
 *
 * @param address where the first byte is loaded
 * @param problems the first damage seen in each section of the file, by the section's name
 */
public record Section(String name, ByteBuffer bytes, long address, Map<String, String> problems) {
  int size() {
    return bytes.limit();
  }

  public SectionReader at(long offset) {
    return new SectionReader(this, size()).seek(offset);
  }

  /** A part of it, in which offsets count from 0 again. */
  public Section slice(long offset, long size) {
    SectionReader part = at(offset).take(size);
    ByteBuffer cut = bytes.slice(part.position(), part.remaining()).order(ByteOrder.LITTLE_ENDIAN);
    return new Section(name, cut, address + offset, problems);
  }

  public Malformed malformed(String what) {
    problems.putIfAbsent(name, name + ": " + what);
    return new Malformed(what);
  }
}
