package dev.copal.cli.check;

import dev.copal.cli.output.ShellWord;
import java.nio.file.Path;

/** Makes the commands that open moments of a trace. */
public record GdbCommands(Path trace, int firstPid) {
  public String at(int pid, long time) {
    return "copal gdb "
        + ShellWord.of(trace)
        + (pid == firstPid ? "" : " --pid " + pid)
        + " --time "
        + time;
  }
}
