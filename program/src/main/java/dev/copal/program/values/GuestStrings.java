package dev.copal.program.values;

import dev.copal.index.lookup.memory.Memory;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;

/** Reads text out of the guest, for messages. */
public final class GuestStrings {
  /** Bytes beyond the end of a string can be costly to find. */
  private static final int PIECE = 64;

  private GuestStrings() {}

  /** The UTF-8 text before a NUL or an unknown byte, cut to {@code mostBytes}. */
  public static String at(Memory memory, int space, long address, int mostBytes, long time) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (boolean more = true; more && text.size() < mostBytes; ) {
      int size = Math.min(PIECE, mostBytes - text.size());
      byte[] piece = memory.read(space, address + text.size(), size, time).bytes();
      int length = 0;
      while (length < size && piece[length] != 0) {
        length++;
      }
      text.write(piece, 0, length);
      more = length == size;
    }
    return text.toString(StandardCharsets.UTF_8);
  }
}
