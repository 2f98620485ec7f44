package dev.copal.program.heap;

import dev.copal.index.Recording;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.SourcePlace;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import dev.copal.trace.store.ChangeCodec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * A finished {@link Ledger} as bytes: its blocks, then its foreign frees. Places and threads are
 * numbered from 1, and each is spelled out where it is first mentioned.
 */
final class LedgerCodec {
  private LedgerCodec() {}

  static byte[] pack(Ledger ledger) {
    return new Packer().write(ledger);
  }

  static Ledger unpack(byte[] bytes) {
    return new Unpacker(new ByteReader(bytes)).read();
  }

  private static final class Packer {
    private final ByteWriter out = new ByteWriter();

    /** The blocks of a call site share one object, so its texts need no hashing. */
    private final IdentityHashMap<SourcePlace, Integer> places = new IdentityHashMap<>();

    private final Map<GuestThread, Integer> threads = new HashMap<>();

    byte[] write(Ledger ledger) {
      out.unsigned(ledger.blocks.size());
      long address = 0;
      long time = 0;
      for (Allocation block : ledger.blocks) {
        thread(block.thread());
        out.signed(block.address() - address);
        out.unsigned(block.size());
        out.signed(block.time() - time);
        place(block.caller());
        out.signed(block.freeTime() == Recording.NEVER ? 0 : block.freeTime() - block.time());
        place(block.freeCaller());
        address = block.address();
        time = block.time();
      }
      out.unsigned(ledger.foreignFrees.size());
      for (Ledger.Entry free : ledger.foreignFrees.values()) {
        thread(free.thread());
        out.signed(free.time());
        out.signed(free.endTime());
        out.signed(free.freed());
        place(free.caller());
      }
      return out.toArray();
    }

    private void thread(GuestThread thread) {
      if (out.isFirstMention(threads, thread)) {
        ChangeCodec.writeThread(out, thread);
      }
    }

    private void place(SourcePlace place) {
      if (out.isFirstMention(places, place)) {
        out.textOrNull(place.module());
        out.textOrNull(place.function());
        out.textOrNull(place.file());
        out.signed(place.line());
        out.text(place.kind().name());
      }
    }
  }

  private static final class Unpacker {
    private final ByteReader in;
    private final List<SourcePlace> places = new ArrayList<>();
    private final List<GuestThread> threads = new ArrayList<>();

    Unpacker(ByteReader in) {
      this.in = in;
    }

    Ledger read() {
      Ledger ledger = new Ledger();
      long address = 0;
      long time = 0;
      for (int left = in.count(); left > 0; left--) {
        GuestThread thread = thread();
        address += in.signed();
        long size = in.unsigned();
        time += in.signed();
        SourcePlace caller = place();
        long life = in.signed();
        ledger.blocks.add(
            new Allocation(
                thread,
                address,
                size,
                time,
                caller,
                life == 0 ? Recording.NEVER : time + life,
                place()));
      }
      for (int left = in.count(); left > 0; left--) {
        var free = new Ledger.Entry(thread(), in.signed(), in.signed(), in.signed(), 0, 0, place());
        ledger.foreignFrees.put(new Ledger.Place(free.thread().space(), free.freed()), free);
      }
      return ledger;
    }

    private GuestThread thread() {
      return in.mentioned(threads, () -> ChangeCodec.readThread(in));
    }

    private SourcePlace place() {
      return in.mentioned(
          places,
          () ->
              new SourcePlace(
                  in.textOrNull(),
                  in.textOrNull(),
                  in.textOrNull(),
                  (int) in.signed(),
                  CodeKind.valueOf(in.text())));
    }
  }
}
