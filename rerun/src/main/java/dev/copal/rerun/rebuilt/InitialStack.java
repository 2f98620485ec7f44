package dev.copal.rerun.rebuilt;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.dbt.DirectedThread;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadState;
import dev.copal.rerun.Request;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.TraceException;
import java.util.List;

/**
 * What an exec leaves at the stack pointer: the arguments, the environment and the auxiliary
 * vector.
 */
record InitialStack(GuestReader memory, long pointer) {
  private static final long AT_IGNORE = 1;
  private static final long AT_RANDOM = 25;
  private static final long AT_EXECFN = 31;
  private static final long AT_SYSINFO_EHDR = 33;
  private static final int RANDOM_BYTES = 16;

  /** Of the program that a recorded thread has started just before a time. */
  static InitialStack recorded(Recording recording, int pid, long time) {
    ThreadState state = recording.registers().of(pid, time);
    ProcessImage image = recording.processes().at(pid, time);
    if (state == null || image == null) {
      throw new TraceException("the trace lacks the start of the program of process " + pid);
    }
    return new InitialStack(
        Request.memoryAt(recording, image.space(), time), state.slots()[Register.RSP]);
  }

  List<ByteString> arguments() {
    return Request.strings(memory, pointer + Long.BYTES);
  }

  List<ByteString> environment() {
    return Request.strings(memory, environmentAt());
  }

  /** The path that was given to the exec. */
  ByteString fileName() {
    return Request.string(memory, word(entryOf(AT_EXECFN) + Long.BYTES));
  }

  byte[] randomBytes() {
    return Request.structure(memory, word(entryOf(AT_RANDOM) + Long.BYTES), RANDOM_BYTES).array();
  }

  /**
   * Gives a new program these random bytes, and hides its vDSO, so that it asks us for the time.
   */
  void imposeOn(DirectedThread thread) {
    InitialStack live = new InitialStack(thread, thread.register(Register.RSP));
    thread.write(live.word(live.entryOf(AT_RANDOM) + Long.BYTES), randomBytes());
    long vdso = live.entryOf(AT_SYSINFO_EHDR);
    if (live.word(vdso) != 0) {
      thread.write(vdso, Answers.bytesOf(AT_IGNORE, Long.BYTES));
    }
  }

  private long environmentAt() {
    return pointer + (word(pointer) + 2) * Long.BYTES;
  }

  /** The address of an entry of the auxiliary vector, or else of its end. */
  private long entryOf(long type) {
    long at = environmentAt();
    while (word(at) != 0) {
      at += Long.BYTES;
    }
    at += Long.BYTES;
    while (word(at) != 0 && word(at) != type) {
      at += 2 * Long.BYTES;
    }
    return at;
  }

  private long word(long address) {
    return Request.structure(memory, address, Long.BYTES).getLong();
  }
}
