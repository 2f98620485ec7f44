package dev.copal.system.support;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Puts a command under a container's restrictions: an ordinary user with no capabilities, fresh
 * user, pid, mount and IPC namespaces, and a seccomp allow-list shaped like Docker's.
 */
public enum Container {
  /** Its filter fails the calls that it does not allow, as Docker's does. */
  ERROR,
  /** Its filter kills for them, as systemd's does. */
  KILL;

  private static final List<String> NAMESPACES =
      List.of(
          ("--unshare-user --unshare-pid --unshare-ipc --uid 1000 --gid 1000 --cap-drop ALL"
                  + " --die-with-parent --bind / / --dev /dev")
              .split(" "));

  public ProcessBuilder around(ProcessBuilder command) {
    String filter = Guests.executable("record/container.c").toString();
    command.command().addAll(0, List.of(filter, name().toLowerCase(Locale.ROOT)));
    return inNamespaces(command, "--proc", "/proc");
  }

  /** With no filter, and only the mounts that the options ask for. */
  public static ProcessBuilder inNamespaces(ProcessBuilder command, String... options) {
    List<String> bwrap = new ArrayList<>(List.of(Tools.require("bwrap")));
    bwrap.addAll(NAMESPACES);
    bwrap.addAll(List.of(options));
    bwrap.add("--");
    List<String> trial = new ArrayList<>(bwrap);
    trial.add("true");
    assumeTrue(
        "true".equals(System.getenv("CI")) || Outcome.of(trial).status() == 0,
        "this machine does not let users make namespaces");
    command.command().addAll(0, bwrap);
    return command;
  }
}
