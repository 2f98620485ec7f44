package dev.copal.diagnosis.check;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.SyscallFact;
import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.shadow.ShadowMemory;
import dev.copal.trace.model.Register;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Finds the use of a descriptor after its close, in one process. The number that an open returns
 * gets a tag as a pointer does, so the use is seen even when the number has been given out again.
 */
final class DescriptorTags {
  private static final int REMEMBERED_CLOSES = 1 << 12;

  /** {@code closeTime} is -1 while it is open. */
  private record Life(int number, int tag, long openTime, long closeTime) {}

  private final Map<Integer, Life> open = new HashMap<>();

  /** By tag, the oldest first. */
  private final LinkedHashMap<Integer, Life> closed = new LinkedHashMap<>();

  DescriptorTags fork() {
    DescriptorTags child = new DescriptorTags();
    child.open.putAll(open);
    child.closed.putAll(closed);
    return child;
  }

  void returned(
      CheckState state, CheckedThread.Entered call, List<SyscallFact> facts, long result) {
    long[] arguments = call.entry().arguments();
    Life stale = closed.get((int) call.tags()[0]);
    // Asking for its flags is how a program finds out whether a descriptor is open.
    boolean probe = result == Errno.EBADF && call.entry().name().equals("fcntl");
    if (stale != null
        && stale.number == (int) arguments[0]
        && !probe
        && (result == Errno.EBADF || facts.stream().anyMatch(DescriptorTags::usesFirstArgument))) {
      Life now = open.get(stale.number);
      Deed deed =
          facts.stream().anyMatch(SyscallFact.Closes.class::isInstance)
              ? Deed.CLOSES
              : Deed.USES_DESCRIPTOR;
      state.report(
          FindingKind.BAD_DESCRIPTOR,
          deed,
          call.time(),
          stale.number,
          0,
          () ->
              new Sighting.OfDescriptor(
                  call.entry().name(),
                  stale.openTime,
                  stale.closeTime,
                  now == null ? -1 : now.openTime));
      // Whoever owns the number now is not to blame for what follows.
      open.remove(deed == Deed.CLOSES ? stale.number : -1);
      return;
    }
    for (SyscallFact fact : result < 0 ? List.<SyscallFact>of() : facts) {
      switch (fact) {
        case SyscallFact.OpensPath _, SyscallFact.MakesDescriptor _ ->
            state.registers().setTag(Register.RAX, opened((int) result, call.time()));
        case SyscallFact.Duplicates _ ->
            state.registers().setTag(Register.RAX, duplicated((int) result, call));
        case SyscallFact.MakesPipe pipe ->
            openedPair(state.memory(), arguments[pipe.ends()], call.time());
        case SyscallFact.MakesSocketPair pair ->
            openedPair(state.memory(), arguments[pair.ends()], call.time());
        case SyscallFact.Closes closes -> close((int) arguments[closes.descriptor()], call.time());
        default -> {}
      }
    }
  }

  private static boolean usesFirstArgument(SyscallFact fact) {
    return switch (fact) {
      case SyscallFact.ReadsDescriptor reads -> reads.descriptor() == 0;
      case SyscallFact.WritesDescriptor writes -> writes.descriptor() == 0;
      case SyscallFact.Closes _, SyscallFact.Duplicates _ -> true;
      default -> false;
    };
  }

  /**
   * A program that chooses the number means all copies of that number to stand for the new file.
   */
  private long duplicated(int number, CheckedThread.Entered call) {
    if (number != (int) call.entry().arguments()[1]
        || !call.entry().name().startsWith("dup")
        || call.entry().name().equals("dup")) {
      return opened(number, call.time());
    }
    closed.values().removeIf(life -> life.number == number);
    return 0;
  }

  private void openedPair(ShadowMemory memory, long ends, long time) {
    for (long at : new long[] {ends, ends + Integer.BYTES}) {
      memory.setTag(at, Integer.BYTES, opened((int) memory.value(at, Integer.BYTES), time));
    }
  }

  private long opened(int number, long time) {
    int tag = new SplittableRandom(time ^ (long) number << 48).nextInt(1, Integer.MAX_VALUE);
    open.put(number, new Life(number, tag, time, -1));
    return tag;
  }

  private void close(int number, long time) {
    Life life = open.remove(number);
    if (life != null) {
      closed.put(life.tag, new Life(number, life.tag, life.openTime, time));
    }
    if (closed.size() > REMEMBERED_CLOSES) {
      closed.pollFirstEntry();
    }
  }
}
