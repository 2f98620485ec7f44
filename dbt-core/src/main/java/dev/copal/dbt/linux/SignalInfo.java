package dev.copal.dbt.linux;

import dev.copal.base.linux.Signals;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A {@code siginfo_t}. */
public final class SignalInfo {
  public static final int BYTES = 128;
  private static final int CODE_AT = 8;
  private static final int ADDRESS_AT = 16;
  private static final int TRAP_TRACE = 2;
  private static final int SYS_USER_DISPATCH = 2;
  private static final int SI_USER = 0;
  private static final int SI_QUEUE = -1;
  private static final int SI_TIMER = -2;
  private static final int SI_TKILL = -6;
  private static final int SI_KERNEL = 0x80;

  final byte[] bytes = new byte[BYTES];
  private final ByteBuffer fields = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);

  SignalInfo() {}

  /** A signal with the further fields of another {@code siginfo_t}, as far as those are given. */
  public static SignalInfo of(int number, int code, byte[] like) {
    SignalInfo info = new SignalInfo();
    info.fields
        .put(0, like, 0, Math.min(like.length, BYTES))
        .putInt(0, number)
        .putInt(CODE_AT, code);
    return info;
  }

  public int number() {
    return fields.getInt(0);
  }

  public int code() {
    return fields.getInt(CODE_AT);
  }

  /** Whether an instruction raised it. Signals that were sent have no positive code. */
  public boolean isFault() {
    return (Signals.FAULTS & Signals.bit(number())) != 0 && code() > 0;
  }

  /** Whether a process sent it by {@code kill}. */
  public boolean isFrom(int pid) {
    return code() == SI_USER && sender() == pid;
  }

  /** Whether a process sent it, by any call. */
  public boolean wasSent() {
    return code() == SI_USER || code() == SI_QUEUE || code() == SI_TKILL;
  }

  /** Of one that {@link #wasSent}. */
  public int sender() {
    return fields.getInt(ADDRESS_AT);
  }

  /** Whether a POSIX timer or an interval timer raised it. */
  public boolean isTimers() {
    boolean interval =
        number() == Signals.ALRM || number() == Signals.VTALRM || number() == Signals.PROF;
    return code() == SI_TIMER || (interval && code() == SI_KERNEL);
  }

  /** Whether it stands for a system call that syscall user dispatch has turned away. */
  public boolean isDispatchedCall() {
    return number() == Signals.SYS && code() == SYS_USER_DISPATCH;
  }

  public boolean isSingleStep() {
    return number() == Signals.TRAP && code() == TRAP_TRACE;
  }

  public long address() {
    return fields.getLong(ADDRESS_AT);
  }

  public void setAddress(long address) {
    fields.putLong(ADDRESS_AT, address);
  }
}
