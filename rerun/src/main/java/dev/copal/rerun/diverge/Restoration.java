package dev.copal.rerun.diverge;

import dev.copal.dbt.Sandbox;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.ThreadState;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Makes a sandbox as a full trace was at a time. Memory is looked up as it is touched. */
final class Restoration {
  private Restoration() {}

  static void restore(
      Recording recording, long time, Predicate<ThreadLife> wanted, Sandbox sandbox) {
    List<Change> objects =
        recording.spaces().objects().stream().<Change>map(Change.Described::new).toList();
    Set<Integer> spaces = new HashSet<>();
    PastMemory past = new PastMemory(recording, time);
    for (ThreadLife life : recording.processes().threads()) {
      ThreadState state =
          life.livesAt(time) && wanted.test(life)
              ? recording.registers().of(life.tid(), time)
              : null;
      ProcessImage image = recording.processes().at(life.pid(), time);
      if (state == null || image == null) {
        continue;
      }
      int space = image.space();
      GuestThread thread = new GuestThread(life.pid(), life.tid(), space);
      if (spaces.isEmpty()) {
        sandbox.apply(thread, objects);
      }
      if (spaces.add(space)) {
        sandbox.mapUnfilled(
            space,
            recording.spaces().mappingsAt(space, time),
            (address, length) -> past.read(space, address, length));
      }
      sandbox.apply(thread, List.of(new Change.RegistersSet(state.slots(), true)));
      sandbox.jump(thread, state.rip());
    }
  }
}
