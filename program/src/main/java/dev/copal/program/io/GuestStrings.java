package dev.copal.program.io;

import dev.copal.base.ByteString;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.index.lookup.memory.MemoryBytes;
import java.io.ByteArrayOutputStream;

/** Reads C strings out of the guest's memory. */
public final class GuestStrings {
  /** A string is read in growing pieces, since bytes beyond its end can be costly to find. */
  private static final int FIRST_PIECE = 32;

  /** The bytes of a string, and whether a NUL ends them, rather than a limit or an unknown byte. */
  public record Found(ByteString bytes, boolean terminated) {}

  private GuestStrings() {}

  public static Found read(Memory memory, int space, long address, int mostBytes, long time) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    while (text.size() < mostBytes) {
      int size = Math.min(Math.max(FIRST_PIECE, text.size()), mostBytes - text.size());
      MemoryBytes piece = memory.read(space, address + text.size(), size, time);
      int known = piece.knownPrefix();
      int length = 0;
      while (length < known && piece.bytes()[length] != 0) {
        length++;
      }
      text.write(piece.bytes(), 0, length);
      if (length < size) {
        return new Found(ByteString.of(text.toByteArray()), length < known);
      }
    }
    return new Found(ByteString.of(text.toByteArray()), false);
  }

  /** As much as there is, for a message. */
  public static String at(Memory memory, int space, long address, int mostBytes, long time) {
    return read(memory, space, address, mostBytes, time).bytes().toString();
  }
}
