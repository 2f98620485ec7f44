package dev.copal.writer.encoder;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.EventCodec;
import java.util.ArrayList;
import java.util.List;

/** Sorts the changes of a segment into the two lists that the journal has of them. */
final class JournalLists {
  private final List<Timed> history = new ArrayList<>();
  private final List<Timed> syscalls = new ArrayList<>();

  void add(long tick, GuestThread thread, long pc, Change change) {
    if (change instanceof Change.SyscallEdge
        || change instanceof Change.SwitchedOut
        || change instanceof Change.Note) {
      syscalls.add(new Timed(tick, thread, pc, change));
    } else if (!(change instanceof Change.Effect)) {
      history.add(new Timed(tick, thread, pc, change));
    }
  }

  byte[] history() {
    return EventCodec.packForJournal(history);
  }

  byte[] syscalls() {
    return EventCodec.packForJournal(syscalls);
  }
}
