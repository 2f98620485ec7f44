package dev.copal.base.syscalls;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Memory for the arguments of real calls: filled with a pattern, and followed by a hole. */
@SuppressWarnings("restricted")
final class Scratch implements GuestReader, AutoCloseable {
  private static final int PAGE = 4096;
  private static final int SIZE = 64 * PAGE;
  private static final int PROT_READ_WRITE = 3;
  private static final int MAP_PRIVATE_ANONYMOUS = 0x22;

  private final long base =
      Kernel.call(Syscall.MMAP, 0, SIZE + PAGE, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
  private final MemorySegment memory = MemorySegment.ofAddress(base).reinterpret(SIZE);
  private int used;

  Scratch(byte pattern) {
    assertThat(Kernel.call(Syscall.MPROTECT, end(), PAGE, 0)).isZero();
    memory.fill(pattern);
  }

  long allocatePage() {
    used += PAGE;
    assertThat(used).isLessThan(SIZE);
    return base + used - PAGE;
  }

  long end() {
    return base + SIZE;
  }

  int offset(long address) {
    return Math.toIntExact(address - base);
  }

  void put(long address, byte[] bytes) {
    MemorySegment.copy(bytes, 0, memory, ValueLayout.JAVA_BYTE, offset(address), bytes.length);
  }

  int integer(long address) {
    return memory.get(ValueLayout.JAVA_INT_UNALIGNED, offset(address));
  }

  long word(long address) {
    return memory.get(ValueLayout.JAVA_LONG_UNALIGNED, offset(address));
  }

  byte[] contents() {
    return memory.toArray(ValueLayout.JAVA_BYTE);
  }

  @Override
  public byte[] read(long address, int length) {
    if (address < base || address >= end()) {
      return new byte[0];
    }
    return memory
        .asSlice(offset(address), Math.min(length, end() - address))
        .toArray(ValueLayout.JAVA_BYTE);
  }

  @Override
  public long writable(long address, long length) {
    return address < base || address >= end() ? 0 : Math.min(length, end() - address);
  }

  @Override
  public void close() {
    Kernel.call(Syscall.MUNMAP, base, SIZE + PAGE);
  }
}
