package dev.copal.symbols.dwarf.expression;

import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The machine as one stack frame sees it. Bytes are little-endian, addresses are run-time ones, and
 * null or empty means unknown.
 *
 * <p>Registers have their DWARF numbers: 0 to 7 are rax, rdx, rcx, rbx, rsi, rdi, rbp and rsp, 8 to
 * 15 are r8 to r15, 16 is rip, 17 to 32 are xmm0 to xmm15, 33 to 40 are st0 to st7, and 67 to 82
 * are xmm16 to xmm31.
 */
public interface FrameState {
  /**
   * The whole register. In a frame that is waiting for a call, those it cannot rely on are null.
   */
  byte @Nullable [] register(int number);

  /** Exactly {@code size} bytes, or null. */
  byte @Nullable [] memory(long address, int size);

  long loadBias();

  /** The stack pointer before the frame's call. When empty, it comes from the unwind tables. */
  default OptionalLong cfa() {
    return OptionalLong.empty();
  }

  /** The register as it was at the first instruction of the function, not of an inlined one. */
  default byte @Nullable [] registerAtEntry(int number) {
    return null;
  }

  /**
   * Whether the function is about to run its first instruction, for the first time in this call.
   */
  default boolean isAtEntry() {
    return false;
  }

  /** Whether the function's first instructions read what a register held when it was entered. */
  default boolean usesEntryValue(int number) {
    return false;
  }

  /**
   * Whether the byte at an address has been written since the function was entered. True if that is
   * not known.
   */
  default boolean wasWritten(long address) {
    return true;
  }

  /**
   * Like {@link #memory}, but a byte that the call has not written yet has the value that it first
   * gets.
   */
  default byte @Nullable [] memoryOnceWritten(long address, int size) {
    return memory(address, size);
  }

  /**
   * The process's loaded files as this thread sees them, the executable first.
   *
   * @param runtime whether to give the libraries that come with the language, or else the others
   */
  default Stream<EvaluationContext> modules(boolean runtime) {
    return Stream.empty();
  }

  /** The loaded file that holds an address. */
  default @Nullable EvaluationContext moduleAt(long address) {
    return null;
  }

  /** The address of an offset in the thread-local block of this file and thread. */
  default OptionalLong tlsAddress(long offset) {
    return OptionalLong.empty();
  }
}
