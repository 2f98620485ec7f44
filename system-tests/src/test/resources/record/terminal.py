"""Plays a shell on a pseudo-terminal, for the recording command given as arguments."""

import os
import pty
import signal
import sys

GUEST = "trap 'echo interrupt' INT; echo ready; read a; echo got $a; read b; read c; exit 5"


def shell() -> None:
    """Runs the command as a foreground job, and continues it once it stops."""
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    job = os.fork()
    if job == 0:
        os.setpgid(0, 0)
        os.tcsetpgrp(0, os.getpid())
        signal.signal(signal.SIGTTOU, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.environ["COPAL_NO_BUILD"] = "1"
        os.execv(sys.argv[1], [*sys.argv[1:], "/bin/sh", "-c", GUEST])
    assert os.WIFSTOPPED(os.waitpid(job, os.WUNTRACED)[1])
    print("stopped", flush=True)
    os.killpg(job, signal.SIGCONT)
    print("status", os.waitstatus_to_exitcode(os.waitpid(job, 0)[1]), flush=True)


def main() -> None:
    pid, terminal = pty.fork()
    if pid == 0:
        shell()
        return
    seen = b""

    def answer(awaited: bytes, typed: bytes) -> None:
        nonlocal seen
        while awaited not in seen:
            seen += os.read(terminal, 4096)
        os.write(terminal, typed)

    answer(b"ready", b"\x1a")
    answer(b"stopped", b"this\n")
    print("suspended")
    answer(b"got this", b"\x03")
    print("resumed")
    answer(b"interrupt", b"\n\n")
    answer(b"status 5", b"")
    print("interrupted", "once" if seen.count(b"interrupt") == 1 else "again")


main()
