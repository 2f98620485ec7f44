package dev.copal.program.io;

import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.Memory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The recorded memory in which a call's structures and buffers are found. */
@FunctionalInterface
interface MemoryReader {
  /** Exactly {@code size} bytes of an address space as they were at a time; zeros if unknown. */
  byte[] read(int space, long address, int size, long time);

  static MemoryReader of(Memory memory) {
    return (space, address, size, time) -> memory.read(space, address, size, time).bytes();
  }

  /** The caller's memory as a call was entered. */
  default ByteBuffer before(SystemCall call, long address, int size) {
    return littleEndian(read(call.thread().space(), address, size, call.time()));
  }

  /** The caller's memory once a call had returned. */
  default ByteBuffer after(SystemCall call, long address, int size) {
    return littleEndian(read(call.thread().space(), address, size, call.endTime() + 1));
  }

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
