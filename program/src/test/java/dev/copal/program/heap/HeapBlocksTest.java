package dev.copal.program.heap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.index.Recording;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.SourcePlace;
import dev.copal.trace.model.GuestThread;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HeapBlocksTest {
  private final Random random = new Random(1);
  private final List<Allocation> blocks = IntStream.range(0, 500).mapToObj(this::block).toList();

  private Allocation block(int number) {
    long time = 2L * number;
    GuestThread thread = new GuestThread(10, 10 + random.nextInt(3), 1 + random.nextInt(2));
    SourcePlace caller =
        new SourcePlace("a.out", "make", "a.c", random.nextInt(9), CodeKind.PROGRAM);
    Allocation block =
        new Allocation(
            thread,
            random.nextInt(20_000),
            random.nextInt(1 << random.nextInt(13)),
            time,
            caller,
            Recording.NEVER,
            SourcePlace.UNKNOWN);
    return random.nextBoolean()
        ? block
        : block.freed(time + 1 + random.nextInt(99), caller.withFunction(null));
  }

  @Test
  void theGridFindsWhatASearchOfEveryBlockFinds() {
    BlockGrid grid = new BlockGrid(blocks);
    for (int i = 0; i < 5000; i++) {
      Allocation near = blocks.get(random.nextInt(blocks.size()));
      long address = (random.nextBoolean() ? near.address() : near.end()) + random.nextInt(-1, 2);
      long time = near.time() + random.nextInt(random.nextBoolean() ? 2 : 1000);
      Allocation expected =
          blocks.stream()
              .filter(each -> each.thread().space() == 1 && each.time() < time)
              .filter(
                  each ->
                      address == each.address()
                          || (address > each.address() && address < each.end()))
              .reduce(null, (_, later) -> later);
      assertThat(grid.latest(1, address, time)).isSameAs(expected);
    }
  }

  @Test
  void aLedgerIsReadBackAsItWasKept() {
    Ledger ledger = new Ledger();
    ledger.blocks.addAll(blocks);
    var free =
        new Ledger.Entry(
            new GuestThread(20, 21, 3), 7, 9, 0x5000, 0, 0, blocks.getFirst().caller());
    ledger.foreignFrees.put(new Ledger.Place(3, 0x5000), free);
    Ledger read = LedgerCodec.unpack(LedgerCodec.pack(ledger));
    assertThat(read.blocks).isEqualTo(blocks);
    assertThat(read.foreignFrees).isEqualTo(ledger.foreignFrees);
  }
}
