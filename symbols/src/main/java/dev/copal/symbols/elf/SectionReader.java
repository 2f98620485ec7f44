package dev.copal.symbols.elf;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** Reads little-endian values from a section, and throws {@link Malformed} at its limit. */
public final class SectionReader {
  private static final long DWARF64_ESCAPE = 0xffff_ffffL;
  private static final int MAX_STRING_BYTES = 1 << 16;

  private final Section section;
  private final ByteBuffer bytes;
  private final int limit;
  private int position;
  private int offsetSize = Integer.BYTES;

  public SectionReader(Section section, int limit) {
    this.section = section;
    this.bytes = section.bytes();
    this.limit = limit;
  }

  public int position() {
    return position;
  }

  public int limit() {
    return limit;
  }

  public int remaining() {
    return limit - position;
  }

  public boolean hasMore() {
    return position < limit;
  }

  /** The load address of the next byte. */
  public long address() {
    return section.address() + position;
  }

  public SectionReader seek(long offset) {
    if (offset < 0 || offset > limit) {
      throw malformed("0x" + Long.toHexString(offset) + " is out of range");
    }
    position = (int) offset;
    return this;
  }

  public SectionReader skip(long count) {
    advance(count);
    return this;
  }

  private int advance(long count) {
    if (count < 0 || count > limit - position) {
      throw malformed("data ends early");
    }
    int start = position;
    position += (int) count;
    return start;
  }

  /** Splits off the next bytes. Positions in the result still count from the section's start. */
  public SectionReader take(long count) {
    int start = advance(count);
    return new SectionReader(section, position).seek(start);
  }

  /** Splits off a DWARF record that begins with its length, which also sets its offset size. */
  public SectionReader takeRecord() {
    long length = u32();
    boolean wide = length == DWARF64_ESCAPE;
    SectionReader body = take(wide ? u64() : length);
    body.offsetSize = wide ? Long.BYTES : Integer.BYTES;
    return body;
  }

  public int offsetSize() {
    return offsetSize;
  }

  public long offset() {
    return unsigned(offsetSize);
  }

  public int u8() {
    return bytes.get(advance(1)) & 0xff;
  }

  public int u16() {
    return bytes.getShort(advance(2)) & 0xffff;
  }

  public long u32() {
    return Integer.toUnsignedLong(bytes.getInt(advance(4)));
  }

  public long u64() {
    return bytes.getLong(advance(8));
  }

  public long unsigned(int size) {
    long value = 0;
    for (int i = 0; i < size; i++) {
      value |= (long) u8() << (Byte.SIZE * i);
    }
    return value;
  }

  public long signed(int size) {
    int spare = Long.SIZE - Byte.SIZE * size;
    return (unsigned(size) << spare) >> spare;
  }

  public long uleb() {
    return leb(false);
  }

  public long sleb() {
    return leb(true);
  }

  private long leb(boolean signed) {
    long value = 0;
    int shift = 0;
    int part;
    do {
      part = u8();
      if (shift < Long.SIZE) {
        value |= (long) (part & 0x7f) << shift;
        shift += 7;
      }
    } while (part >= 0x80);
    return signed && shift < Long.SIZE && (part & 0x40) != 0 ? value | (-1L << shift) : value;
  }

  public byte[] bytes(long count) {
    int start = advance(count);
    byte[] copy = new byte[(int) count];
    bytes.get(start, copy);
    return copy;
  }

  /** Passes a string and its terminator, and returns the string's length. */
  public int skipString() {
    int start = position;
    while (u8() != 0) {
      if (position - start > MAX_STRING_BYTES) {
        throw malformed("a string is too long");
      }
    }
    return position - start - 1;
  }

  public String string() {
    int start = position;
    byte[] text = new byte[skipString()];
    bytes.get(start, text);
    return new String(text, StandardCharsets.UTF_8);
  }

  public Malformed malformed(String what) {
    return section.malformed(what + " at offset 0x" + Integer.toHexString(position));
  }
}
