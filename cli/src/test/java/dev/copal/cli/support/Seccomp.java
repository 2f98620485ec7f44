package dev.copal.cli.support;

import java.util.ArrayList;
import java.util.List;

/** Puts a command under a seccomp filter, as a strict container would. */
public final class Seccomp {
  private Seccomp() {}

  /** Makes the command die, as abruptly as of SIGKILL, when it first makes a system call. */
  public static ProcessBuilder killAt(ProcessBuilder command, int call) {
    return deny(command, -call);
  }

  /** Makes the system calls with these numbers fail with EPERM for the command. */
  public static ProcessBuilder deny(ProcessBuilder command, int... calls) {
    List<String> prefix = new ArrayList<>();
    prefix.add(Guests.executable("record/deny_calls.c").toString());
    for (int call : calls) {
      prefix.add(Integer.toString(call));
    }
    prefix.add("--");
    command.command().addAll(0, prefix);
    return command;
  }
}
