package dev.copal.program.addresses;

import dev.copal.program.heap.Allocation;
import dev.copal.trace.model.Mapping;

/** What an address points to. */
public sealed interface Pointee {
  /** A function, a PLT stub or a global variable. */
  record InSymbol(String name, long offset) implements Pointee {}

  /** A part of an ELF file that has no symbol. */
  record InModule(String module, long elfAddress) implements Pointee {}

  /** A local variable. */
  record InLocal(String name, long offset) implements Pointee {}

  /** A frame of the thread that asks, but none of its variables. */
  record InFrame() implements Pointee {}

  record OnStack(int tid) implements Pointee {}

  /** In a heap block or just beside it. The offset is negative before it. */
  record NearBlock(Allocation block, long offset, boolean freed) implements Pointee {
    public boolean isPast() {
      return offset >= block.size();
    }
  }

  /** Any other memory. */
  record InMapping(Mapping page, long fileOffset) implements Pointee {}

  record Unmapped(long address) implements Pointee {}
}
