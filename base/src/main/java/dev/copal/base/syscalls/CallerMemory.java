package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.LONG;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Typed reads of guest memory. Whatever is unreadable reads as zero. */
record CallerMemory(GuestReader reader) {
  byte[] bytes(long address, int length) {
    return address == 0 || length <= 0 ? new byte[0] : reader.read(address, length);
  }

  /** Exactly {@code length} little-endian bytes. */
  ByteBuffer struct(long address, int length) {
    return ByteBuffer.wrap(Arrays.copyOf(bytes(address, length), length))
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  int integer(long address) {
    return struct(address, INT).getInt();
  }

  long unsigned(long address) {
    return Integer.toUnsignedLong(integer(address));
  }

  long word(long address) {
    return struct(address, LONG).getLong();
  }

  long writable(long address, long length) {
    return reader.writable(address, length);
  }

  boolean isReadable(long address) {
    return bytes(address, 1).length == 1;
  }
}
