package dev.copal.debugger.gdb.protocol;

import java.util.HashSet;
import java.util.Set;

/**
 * What gdb asks the program to do.
 *
 * @param stepping the thread that steps, or {@link #NOBODY}
 * @param rangeStart with {@code rangeEnd}, the addresses within which it goes on stepping
 * @param only the threads that gdb lets run, or empty for all. The recording runs the others
 *     regardless, but gdb must not hear of them.
 */
public record Resume(
    boolean backward, int stepping, long rangeStart, long rangeEnd, Set<Integer> only) {
  static final int NOBODY = 0;

  /** For {@code c}, {@code s}, {@code bc} and {@code bs}, after {@code Hc} has chosen a thread. */
  public static Resume plain(boolean backward, boolean step, int chosen, int current) {
    boolean all = chosen == Packet.ANY_THREAD;
    int stepping = !step ? NOBODY : all ? current : chosen;
    return new Resume(backward, stepping, 0, 0, all ? Set.of() : Set.of(chosen));
  }

  /** The actions of {@code vCont}. Their signals are ignored: the recording has its own. */
  public static Resume parse(Packet packet, int current) {
    int stepping = NOBODY;
    long start = 0;
    long end = 0;
    Set<Integer> named = new HashSet<>();
    boolean all = false;
    do {
      char action = packet.skip(";").next();
      long from = "CSr".indexOf(action) >= 0 ? packet.number() : 0;
      long to = action == 'r' ? packet.skip(",").number() : 0;
      int tid = packet.take(":") ? packet.thread() : Packet.ANY_THREAD;
      if ("cCsSr".indexOf(action) < 0) {
        throw packet.malformed();
      } else if ("sSr".indexOf(action) >= 0 && stepping == NOBODY) {
        stepping = tid == Packet.ANY_THREAD ? current : tid;
        start = action == 'r' ? from : 0;
        end = to;
      }
      all |= tid == Packet.ANY_THREAD;
      named.add(tid);
    } while (!packet.atEnd());
    return new Resume(false, stepping, start, end, all ? Set.of() : named);
  }

  public boolean steps() {
    return stepping != NOBODY;
  }

  public boolean isLocked() {
    return !only.isEmpty();
  }

  /** This is how gdb steps over a breakpoint. */
  public boolean isLoneStep() {
    return isLocked() && steps();
  }

  public boolean runs(int tid) {
    return only.isEmpty() || only.contains(tid);
  }

  public boolean inRange(long pc) {
    return rangeStart <= pc && pc < rangeEnd;
  }
}
