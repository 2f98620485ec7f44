package dev.copal.dbt.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.copal.base.linux.Errno;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The rules that this process lives under, read from the files below {@code root}, and how a user
 * can lift those that prevent recording.
 */
public record Policy(Path root) {
  public static final Policy HERE = new Policy(Path.of("/"));

  public static final String HOW_TO_MOUNT_PROC =
      "mount this pid namespace's own: mount -t proc proc /proc";

  private static final String SECCOMP_FILTER = "2";
  private static final int CAP_SYS_PTRACE = 19;

  public String confinement() {
    List<String> seen = new ArrayList<>();
    seen.add(isContainer() ? "a container" : "no container seen");
    seen.add(isFiltered() ? "a seccomp filter" : "no seccomp filter");
    seen.add(yama().isEmpty() ? "no Yama" : "kernel.yama.ptrace_scope = " + yama());
    return String.join(", ", seen);
  }

  /** Every cause that is in evidence, since more than one may need lifting. */
  public String howToAllowPtrace() {
    List<String> fixes = new ArrayList<>();
    String tracer = status("TracerPid");
    if (!tracer.isEmpty() && !tracer.equals("0")) {
      fixes.add("run copal outside the debugger or strace (process " + tracer + ") that traces it");
    }
    String where = isContainer() ? " on the host" : "";
    if (yama().equals("2") && !mayTraceAnything()) {
      fixes.add("run 'sudo sysctl kernel.yama.ptrace_scope=1'" + where);
    } else if (yama().equals("3")) {
      fixes.add("set kernel.yama.ptrace_scope=1 in /etc/sysctl.d" + where + " and reboot");
    }
    if (isFiltered()) {
      fixes.add(howToAllow("ptrace"));
    }
    return fixes.isEmpty()
        ? "look for a denial by SELinux (getsebool deny_ptrace) or AppArmor in the audit log"
        : String.join("; ", fixes);
  }

  /** The likeliest cause, with its cure, for a process that ptrace has refused. */
  public String whyNoAttaching(int pid) {
    String tracer = status(String.valueOf(pid), "TracerPid");
    String owner = status(String.valueOf(pid), "Uid");
    if (!tracer.isEmpty() && !tracer.equals("0")) {
      return "process "
          + tracer
          + " is tracing it already; end that debugger, strace or copal first";
    } else if (mayTraceAnything() || yama().equals("3")) {
      return "ptrace is denied; " + howToAllowPtrace();
    } else if (!owner.equals(status("Uid"))) {
      return "it belongs to another user (uid %s); run copal with sudo"
          .formatted(owner.split("\\s", -1)[0]);
    } else if (yama().equals("1") || yama().equals("2")) {
      return ("kernel.yama.ptrace_scope is %s, which forbids it; run copal with sudo, or run 'sudo"
              + " sysctl kernel.yama.ptrace_scope=0'%s")
          .formatted(yama(), isContainer() ? " on the host" : "");
    }
    return isFiltered()
        ? "ptrace is denied; " + howToAllowPtrace()
        : "it has changed its user or made itself non-dumpable; run copal with sudo";
  }

  /** For the error that {@code shmget} or {@code shmat} gave for shared memory of this size. */
  public String howToGetSharedMemory(long error, long size) {
    if (error == Errno.EINVAL) {
      return "run 'sudo sysctl kernel.shmmax=%d'; it is %s"
          .formatted(size, setting("kernel/shmmax"));
    } else if (error == Errno.ENOSPC) {
      return "remove segments (ipcs -m), or raise kernel.shmall (%s pages) or kernel.shmmni (%s)"
          .formatted(setting("kernel/shmall"), setting("kernel/shmmni"));
    } else if (error == Errno.ENOMEM) {
      return "run 'ulimit -v unlimited', or 'sudo sysctl vm.overcommit_memory=0'";
    }
    return howToAllow("shmget, shmat, shmctl and shmdt");
  }

  public String howToAllow(String calls) {
    if (!isFiltered()) {
      return "allow " + calls + " in the kernel's configuration or its security policy";
    }
    return isContainer()
        ? "allow "
            + calls
            + " in the container's seccomp profile, or start it with --security-opt"
            + " seccomp=unconfined"
        : "allow "
            + calls
            + " in the seccomp filter of the sandbox or service (systemd's SystemCallFilter=)";
  }

  /** The value of a sysctl such as {@code kernel/shmmax}, or nothing. */
  private String setting(String name) {
    return read("proc/sys/" + name).strip();
  }

  private boolean isContainer() {
    return Files.exists(root.resolve(".dockerenv"))
        || Files.exists(root.resolve("run/.containerenv"))
        || Files.exists(root.resolve("run/systemd/container"))
        || Files.exists(root.resolve("run/secrets/kubernetes.io"));
  }

  private boolean isFiltered() {
    return status("Seccomp").equals(SECCOMP_FILTER);
  }

  private boolean mayTraceAnything() {
    String capabilities = status("CapEff");
    return !capabilities.isEmpty()
        && (Long.parseUnsignedLong(capabilities, 16) >>> CAP_SYS_PTRACE & 1) != 0;
  }

  private String yama() {
    return setting("kernel/yama/ptrace_scope");
  }

  private String status(String key) {
    return status("self", key);
  }

  private String status(String process, String key) {
    return read("proc/" + process + "/status")
        .lines()
        .filter(line -> line.startsWith(key + ":"))
        .map(line -> line.substring(key.length() + 1).strip())
        .findFirst()
        .orElse("");
  }

  /** By lines, because a sysctl gives nothing more after a first read of one byte. */
  private String read(String file) {
    try {
      return String.join("\n", Files.readAllLines(root.resolve(file), ISO_8859_1));
    } catch (IOException _) {
      return "";
    }
  }
}
