package dev.copal.dbt.launch;

import dev.copal.base.linux.Errno;
import dev.copal.dbt.Launch;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.WaitingShell;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Finds a program as {@code execvp} would, and says early why it could not be recorded. */
public final class ProgramFinder {
  /** What to give to {@code execve}. */
  record Program(String path, List<String> arguments) {}

  private static final String SHELL = WaitingShell.PATH;
  public static final String ELF_MAGIC = "\u007fELF";
  private static final String DEFAULT_PATH = "/bin:/usr/bin";
  private static final int HEADER_BYTES = 80;
  private static final int CLASS_AT = 4;
  private static final int CLASS_32_BIT = 1;
  private static final int MACHINE_AT = 18;
  private static final String X86_64 = ">\0";

  private ProgramFinder() {}

  static Program find(Launch launch) {
    String name = launch.arguments().getFirst();
    String path = name.contains("/") ? name : search(name, launch.environment());
    long error = check(path);
    if (error != 0) {
      throw cannotRun(name, error, Libc.describe(error));
    }
    String header = header(path);
    if (header.startsWith(ELF_MAGIC) && header.length() >= MACHINE_AT + X86_64.length()) {
      if (header.charAt(CLASS_AT) == CLASS_32_BIT) {
        throw cannotRun(
            name, Errno.ENOEXEC, "it is a 32-bit program, and copal records only x86-64");
      } else if (!header.startsWith(X86_64, MACHINE_AT)) {
        throw cannotRun(
            name, Errno.ENOEXEC, "it is for another CPU, and copal records only x86-64");
      }
    } else if (!header.isEmpty() && !header.startsWith("#!") && !header.contains("\0")) {
      List<String> arguments = new ArrayList<>(List.of(SHELL, path));
      arguments.addAll(launch.arguments().subList(1, launch.arguments().size()));
      return new Program(SHELL, arguments);
    }
    return new Program(path, launch.arguments());
  }

  static RecordingFailure cannotRun(String name, long error, String why) {
    boolean missing = error == Errno.ENOENT || error == Errno.ENOTDIR;
    return new RecordingFailure(
        missing ? RecordingFailure.Kind.NOT_FOUND : RecordingFailure.Kind.CANNOT_RUN,
        "cannot run " + Descriptor.readable(name) + ": " + why);
  }

  private static String search(String name, List<String> environment) {
    String directories =
        environment.stream()
            .filter(variable -> variable.startsWith("PATH="))
            .map(variable -> variable.substring("PATH=".length()))
            .findFirst()
            .orElse(DEFAULT_PATH);
    String notExecutable = null;
    for (String directory : directories.split(":", -1)) {
      String candidate = (directory.isEmpty() ? "." : directory) + "/" + name;
      FileStatus status = FileStatus.of(candidate);
      if (check(candidate) == 0) {
        return candidate;
      } else if (notExecutable == null && status != null && status.isRegular()) {
        notExecutable = candidate;
      }
    }
    if (notExecutable == null) {
      throw cannotRun(name, Errno.ENOENT, "not found on PATH");
    }
    return notExecutable;
  }

  private static long check(String path) {
    FileStatus status = FileStatus.of(path);
    return status == null || status.isRegular() ? FileStatus.checkExecutable(path) : Errno.EACCES;
  }

  private static String header(String path) {
    try (Descriptor file = Descriptor.open(path, false)) {
      return file == null
          ? ""
          : new String(file.read(0, HEADER_BYTES), StandardCharsets.ISO_8859_1);
    }
  }
}
