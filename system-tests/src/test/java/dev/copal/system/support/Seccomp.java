package dev.copal.system.support;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Puts a command under a seccomp filter, as a strict container would. */
public final class Seccomp {
  private Seccomp() {}

  /** Makes the command die, as abruptly as of SIGKILL, when it first makes one of these calls. */
  public static ProcessBuilder killAt(ProcessBuilder command, int... calls) {
    return deny(command, Arrays.stream(calls).map(call -> -call).toArray());
  }

  /** Likewise as it seizes a process. It survives a trial of that call, which names none. */
  public static ProcessBuilder killAtSeize(ProcessBuilder command) {
    command
        .command()
        .addAll(0, List.of(Guests.executable("record/deny_calls.c").toString(), "seize", "--"));
    return command;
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
