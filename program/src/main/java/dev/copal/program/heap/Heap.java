package dev.copal.program.heap;

import dev.copal.base.Lazy;
import dev.copal.index.Recording;
import dev.copal.index.scan.KeptResult;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.Calls;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Every heap block of a recording. The first question finds and keeps them all. Thread-safe. */
public final class Heap {

  private record Fork(int parentSpace, long time) {}

  private record Found(Ledger ledger, Supplier<BlockGrid> grid, Map<Integer, Fork> forks) {}

  private final Recording recording;
  private final Calls calls;
  private final Callers callers;

  private final Supplier<Found> found = new Lazy<>(this::find);

  public Heap(Recording recording, Symbols symbols, Calls calls) {
    this.recording = recording;
    this.calls = calls;

    callers = new Callers(symbols, calls);
  }

  /** In time order, each under the process that allocated it. */
  public List<Allocation> all() {
    return Collections.unmodifiableList(found.get().ledger().blocks);
  }

  /**
   * The last block allocated over an address before a tick. One that a child inherited has the free
   * that the child saw.
   */
  public @Nullable Allocation at(int space, long address, long time) {
    Found known = found.get();
    Allocation own = known.grid().get().latest(space, address, time);
    Fork fork = known.forks().get(space);
    if (own != null || fork == null) {
      return own;
    }
    Allocation inherited = at(fork.parentSpace(), address, Math.min(time, fork.time()));
    if (inherited == null || inherited.isFreedAt(fork.time())) {
      return inherited;
    }
    Ledger.Entry free =
        known.ledger().foreignFrees.get(new Ledger.Place(space, inherited.address()));
    return free == null
        ? inherited.freed(Recording.NEVER, SourcePlace.UNKNOWN)
        : inherited.freed(free.endTime(), free.caller());
  }

  /**
   * A block that starts at an address, is older than the trace, and was freed before a tick. Only
   * its free is known, so it has no size.
   */
  public @Nullable Allocation freedOlder(int space, long address, long time) {
    Ledger.Entry free =
        recording.trace().startsLate()
            ? found.get().ledger().foreignFrees.get(new Ledger.Place(space, address))
            : null;
    if (free == null || free.endTime() >= time || at(space, address, free.time()) != null) {
      return null;
    }
    long before = recording.trace().startTime() - 1;
    return new Allocation(
        free.thread(), address, 0, before, SourcePlace.UNKNOWN, free.endTime(), free.caller());
  }

  private Found find() {
    Ledger ledger =
        new KeptResult(recording.trace(), "heap-2")
            .get(this::readLedger, LedgerCodec::pack, LedgerCodec::unpack);
    return new Found(ledger, new Lazy<>(() -> new BlockGrid(ledger.blocks)), forks());
  }

  private Ledger readLedger() {
    Ledger ledger = new Ledger();
    calls.forEachCall(
        callee -> Allocator.of(callee) != null,
        this::entriesOf,
        entries -> entries.forEach(ledger::add));
    ledger.finish();
    return ledger;
  }

  private List<Ledger.Entry> entriesOf(List<Calls.Entered> allocatorCalls) {
    List<Ledger.Entry> entries = new ArrayList<>();
    Nesting nesting = new Nesting();
    for (Calls.Entered each : allocatorCalls) {
      Call call = each.call();
      Allocator allocator = Allocator.of(call.callee());
      if (allocator != null && call.returned() && !nesting.isNested(each.frame())) {
        long address = allocator.size(call) < 0 ? 0 : addressGiven(allocator, call);
        entries.add(
            new Ledger.Entry(
                call.thread(),
                call.time(),
                call.endTime(),
                allocator.freed(call),
                address,
                allocator.size(call),
                callers.of(each.frame(), address, allocator.size(call))));
      }
    }
    return entries;
  }

  private long addressGiven(Allocator allocator, Call call) {
    if (allocator != Allocator.POSIX_MEMALIGN) {
      return allocator.onlyFrees() ? 0 : call.result();
    }
    int space = call.thread().space();
    return (int) call.result() != 0
        ? 0
        : recording.memory().read(space, call.argument(0), Long.BYTES, call.endTime()).value();
  }

  private Map<Integer, Fork> forks() {
    Map<Integer, Fork> forks = new HashMap<>();
    for (Timed timed : recording.trace().history()) {
      if (timed.change() instanceof Change.ThreadStart(GuestThread parent)
          && parent.space() < timed.thread().space()) {
        forks.put(timed.thread().space(), new Fork(parent.space(), timed.time()));
      }
    }
    return forks;
  }
}
