package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.LongStream;

/**
 * The seccomp filters that this process was started under, as in a container or a systemd service.
 * The guest inherits them too. A filter may kill for a call where another would fail it, so the
 * less usual calls that we need are first tried in a child. Those that kill it are never made: they
 * fail with EPERM, which their callers explain or do without.
 */
public final class InheritedFilter {
  private record Trial(int number, long first, long second) {}

  private static final int PTRACE_SEIZE = 0x4206;
  private static final long ADDR_NO_RANDOMIZE = 0x4_0000;

  /** Each is harmless, and has the arguments by which filters tell such calls apart. */
  private static final List<Trial> TRIALS =
      List.of(
          new Trial(Syscall.PTRACE, PTRACE_SEIZE, 0),
          new Trial(Syscall.SHMGET, 0, 0),
          new Trial(Syscall.SHMAT, -1, 0),
          new Trial(Syscall.SHMCTL, -1, 0),
          new Trial(Syscall.SHMDT, 0, 0),
          new Trial(Syscall.PERSONALITY, ADDR_NO_RANDOMIZE, 0),
          new Trial(Syscall.SCHED_SETAFFINITY, 0, 0),
          new Trial(Syscall.GETCPU, 0, 0),
          new Trial(Syscall.GET_ROBUST_LIST, 0, 0),
          new Trial(Syscall.TKILL, 0, 0),
          new Trial(Syscall.PIDFD_OPEN, 0, 0),
          new Trial(Syscall.PIDFD_GETFD, -1, 0),
          new Trial(Syscall.FLOCK, -1, 0));

  /**
   * Forks, and returns the child's id. The child makes the calls that are listed at rdi, three
   * words each. It has to be machine code, because Java cannot run in the child of a fork.
   */
  private static final String FORK_AND_CALL =
      "49 89 f9 b8 38 00 00 00 bf 11 00 00 00 31 f6 0f 05" // r9 = rdi; clone(SIGCHLD, 0)
          + " 48 85 c0 74 01 c3" // the parent returns
          + " 49 8b 01 49 8b 79 08 49 8b 71 10 31 d2 45 31 d2" // load a call
          + " 0f 05 49 83 c1 18 eb e8"; // make it, and go on to the next

  private static final int COUNT = Proc.seccompFilters((int) ProcessHandle.current().pid());

  private static boolean probed;

  private InheritedFilter() {}

  /** How many there are. A guest thread with more has installed some of its own. */
  public static int count() {
    return COUNT;
  }

  /** Finds the calls to avoid. It takes one fork if there are none, and none without a filter. */
  public static synchronized void probe() {
    if (probed || COUNT == 0) {
      return;
    }
    probed = true;
    long code = Libc.mapCode(FORK_AND_CALL);
    if (kills(code, TRIALS) && !kills(code, List.of())) {
      BitSet fatal = new BitSet();
      TRIALS.stream()
          .filter(each -> kills(code, List.of(each)))
          .forEach(each -> fatal.set(each.number()));
      Libc.avoid(fatal);
    }
    Libc.unmapCode(code);
  }

  private static boolean kills(long code, List<Trial> trials) {
    List<Trial> calls = new ArrayList<>(trials);
    calls.addFirst(new Trial(Syscall.PRCTL, Prctl.SET_DUMPABLE, 0)); // It must leave no core.
    calls.addLast(new Trial(Syscall.EXIT_GROUP, 0, 0));
    long[] words =
        calls.stream()
            .flatMapToLong(call -> LongStream.of(call.number(), call.first(), call.second()))
            .toArray();
    try (Arena arena = Arena.ofConfined()) {
      int child = (int) Libc.call(code, arena.allocateFrom(JAVA_LONG, words).address(), 0, 0);
      Stop end = child > 0 ? new Ptrace(false).waitForChild(child) : null;
      return end != null && end.fatalSignal() == Signals.SYS;
    }
  }
}
