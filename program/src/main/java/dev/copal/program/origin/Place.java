package dev.copal.program.origin;

import dev.copal.trace.model.Register;

/** Some neighbouring bytes of memory or of one register. */
public sealed interface Place {
  /** The instruction pointer, which has no slot of its own. */
  Register RIP = new Register("rip", Register.SLOTS, Long.BYTES);

  int size();

  /** In an address space. */
  record InMemory(int space, long address, int size) implements Place {}

  /** In a thread's register, from {@code firstByte} on. */
  record InRegister(int tid, Register register, int firstByte, int size) implements Place {}
}
