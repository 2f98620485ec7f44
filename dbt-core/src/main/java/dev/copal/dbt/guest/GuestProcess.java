package dev.copal.dbt.guest;

import dev.copal.base.ByteString;
import dev.copal.dbt.linux.Stop;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A process of the guest, and those of its threads that the trace has not seen end. */
public final class GuestProcess {
  public final int pid;
  public final List<Task> threads = new ArrayList<>();

  /** Orders processes by age. It is the serial of the first thread. */
  public long serial;

  public int parentPid;

  /** The path of the program that it runs. */
  public ByteString executable = ByteString.EMPTY;

  public List<byte[]> arguments = List.of();

  /** Why its program runs natively and is not recorded; null if it is recorded. */
  public @Nullable String unrecorded;

  /**
   * Whether a thread registered an {@link Rseq} before the window. The process then relies on the
   * call, so we pretend that it succeeds.
   */
  public boolean hadRseq;

  /** Whether the next signal of the kind that opened the window is only a copy of that one. */
  public boolean openingSignalPending;

  /** Whether it has had a {@code comm} file open, so that any write of its may rename a thread. */
  boolean mayWriteNames;

  /** How it ended, once it has. */
  public @Nullable Stop end;

  public GuestProcess(int pid) {
    this.pid = pid;
  }

  GuestProcess fork(int childPid) {
    GuestProcess child = new GuestProcess(childPid);
    child.parentPid = pid;
    child.executable = executable;
    child.arguments = arguments;
    child.unrecorded = unrecorded;
    child.hadRseq = hadRseq;
    return child;
  }
}
