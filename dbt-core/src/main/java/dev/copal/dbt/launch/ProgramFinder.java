package dev.copal.dbt.launch;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.dbt.Launch;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.WaitingShell;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds a program as {@code execvp} would, and says early why it could not be recorded. */
public final class ProgramFinder {
  /** What to give to {@code execve}. */
  record Found(ByteString path, List<ByteString> arguments) {}

  private static final ByteString SHELL = ByteString.of(WaitingShell.PATH);
  public static final String ELF_MAGIC = "\u007fELF";
  private static final String DEFAULT_PATH = "/bin:/usr/bin";
  private static final int HEADER_BYTES = 80;
  private static final int CLASS_AT = 4;
  private static final int CLASS_32_BIT = 1;
  private static final int MACHINE_AT = 18;
  private static final ByteString X86_64 = ByteString.of(">\0");

  private ProgramFinder() {}

  public static ByteString pathOf(Launch launch) {
    ByteString name = launch.program();
    return name.indexOf('/', 0) >= 0 ? name : search(name, launch.environment());
  }

  public static boolean isScript(ByteString path) {
    return header(path).startsWith("#!");
  }

  static Found find(Launch launch) {
    ByteString name = launch.program();
    ByteString path = pathOf(launch);
    long error = check(path);
    if (error != 0) {
      throw cannotRun(name, error, Libc.describe(error));
    }
    ByteString header = header(path);
    String foreign = whyNotX86(path);
    if (foreign != null) {
      throw cannotRun(name, Errno.ENOEXEC, foreign);
    } else if (!header.isEmpty()
        && !header.startsWith(ELF_MAGIC)
        && !header.startsWith("#!")
        && header.indexOf(0, 0) < 0) {
      List<ByteString> arguments = new ArrayList<>(List.of(SHELL, path));
      arguments.addAll(launch.arguments().subList(1, launch.arguments().size()));
      return new Found(SHELL, arguments);
    }
    return new Found(path, launch.arguments());
  }

  /** Null unless it is an ELF file of another kind than x86-64's. */
  static @Nullable String whyNotX86(ByteString path) {
    ByteString header = header(path);
    if (!header.startsWith(ELF_MAGIC) || header.size() < MACHINE_AT + X86_64.size()) {
      return null;
    } else if (header.at(CLASS_AT) == CLASS_32_BIT) {
      return "it is a 32-bit program, and copal records only x86-64";
    }
    return header.hasAt(MACHINE_AT, X86_64)
        ? null
        : "it is for another CPU, and copal records only x86-64";
  }

  static RecordingFailure cannotRun(ByteString name, long error, String why) {
    boolean missing = error == Errno.ENOENT || error == Errno.ENOTDIR;
    return new RecordingFailure(
        missing ? RecordingFailure.FailureKind.NOT_FOUND : RecordingFailure.FailureKind.CANNOT_RUN,
        "cannot run " + name.decode() + ": " + why);
  }

  private static ByteString search(ByteString name, List<ByteString> environment) {
    ByteString directories =
        environment.stream()
            .filter(variable -> variable.startsWith("PATH="))
            .map(variable -> variable.slice("PATH=".length()))
            .findFirst()
            .orElse(ByteString.of(DEFAULT_PATH));
    ByteString notExecutable = null;
    // An empty entry means the current directory, also when it is the last.
    for (ByteString directory : directories.concat(ByteString.of(":")).split(':')) {
      ByteString candidate =
          directory.concat(ByteString.of(directory.isEmpty() ? "./" : "/")).concat(name);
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

  private static long check(ByteString path) {
    FileStatus status = FileStatus.of(path);
    return status == null || status.isRegular() ? FileStatus.checkExecutable(path) : Errno.EACCES;
  }

  private static ByteString header(ByteString path) {
    try (Descriptor file = Descriptor.open(path, false)) {
      return file == null ? ByteString.EMPTY : ByteString.of(file.read(0, HEADER_BYTES));
    }
  }
}
