package dev.copal.dbt.linux;

/** The options of {@code prctl} that the recorder uses or watches for. */
public final class Prctl {
  public static final int SET_DUMPABLE = 4;
  public static final int SET_SECCOMP = 22;
  public static final int GET_TID_ADDRESS = 40;
  public static final int SET_SYSCALL_USER_DISPATCH = 59;

  private Prctl() {}
}
