package dev.copal.dbt;

import dev.copal.base.syscalls.GuestReader;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.MappingTable;

/**
 * A stopped thread of the guest, as its {@link Director} sees it. It stays the same over an exec.
 */
public interface DirectedThread extends GuestReader {
  /** Its real ids. */
  GuestThread identity();

  /** False while it waits for the child of its {@code vfork}. */
  boolean isReady();

  long pc();

  /** A general register or the flags: see {@code Register}. */
  long register(int number);

  /** Changes one, or the flags, of a thread that has paused. */
  void setRegister(int number, long value);

  MappingTable mappings();

  /** Changes memory, as a part of the start, exec or system call that the director is told of. */
  void write(long address, byte[] bytes);

  /** From now on, any thread of its process pauses whenever it comes to an address by a jump. */
  void stopAt(long pc);

  boolean blocks(int signal);

  /**
   * Makes its next turn the delivery of a signal. One that it blocks is delivered too, as under the
   * temporary mask of {@code sigsuspend}, and is blocked again when its handler returns.
   */
  void raise(SignalInfo signal);
}
