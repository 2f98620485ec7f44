package dev.copal.diagnosis.shadow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.trace.replay.Machine;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The oracle is a plain array. */
class ShadowMemoryTest {
  private static final long BASE = 0x7000_0000_0000L;
  private static final int SIZE = 5 * ShadowMemory.CHUNK_BYTES;

  @Test
  void fillsAndOverlappingCopiesAcrossChunksAreThoseOfAnArray() {
    Random random = new Random(16);
    byte[] states = new byte[SIZE];
    byte[] tags = new byte[SIZE];
    try (Chunks chunks = new Chunks(new Machine(ShadowSlots.COUNT).slots)) {
      ShadowMemory memory = new ShadowMemory(chunks);
      for (int round = 0; round < 300; round++) {
        int size =
            random.nextBoolean()
                ? 8 + random.nextInt(100)
                : 8 + random.nextInt(2 * ShadowMemory.CHUNK_BYTES);
        int to = random.nextInt(SIZE - size);
        int from = random.nextInt(SIZE - size);
        switch (random.nextInt(4)) {
          case 0 -> {
            memory.fill(BASE + to, size, ShadowMemory.FRESH);
            Arrays.fill(states, to, to + size, (byte) 1);
          }
          case 1 -> {
            memory.define(BASE + to, size);
            Arrays.fill(states, to, to + size, (byte) 0);
            Arrays.fill(tags, to, to + size, (byte) 0);
          }
          case 2 -> {
            memory.store(BASE + to, 0, round * ShadowMemory.EACH_BYTE & 0x7f7f7f7f7f7f7f7fL);
            Arrays.fill(states, to, to + 8, (byte) 0);
            for (int i = 0; i < 8; i++) {
              tags[to + i] = (byte) (((round * ShadowMemory.EACH_BYTE) >>> (8 * i)) & 0x7f);
            }
          }
          default -> {
            memory.copy(BASE + from, BASE + to, size, round);
            System.arraycopy(states, from, states, to, size);
            System.arraycopy(tags, from, tags, to, size);
          }
        }
        int clean = 0;
        while (clean < size && states[from + clean] == 0) {
          clean++;
        }
        assertThat(memory.lengthWithout(ShadowMemory.UNDEFINED, BASE + from, size))
            .isEqualTo(clean);
      }
      for (int i = 0; i < SIZE; i++) {
        assertThat(memory.state(BASE + i) == ShadowMemory.DEFINED ? memory.tag(BASE + i, 1) : -1)
            .isEqualTo(states[i] == 0 ? tags[i] : -1);
      }
    }
  }

  @Test
  void aChildKeepsWhatItsParentHadAtTheFork() {
    try (Chunks chunks = new Chunks(new Machine(ShadowSlots.COUNT).slots)) {
      ShadowMemory parent = new ShadowMemory(chunks);
      parent.store(BASE, 1, 7);
      ShadowMemory child = parent.fork();
      parent.store(BASE, 2, 8);
      chunks.evictAll();
      assertThat(child.tag(BASE, Long.BYTES)).isEqualTo(7);
    }
  }

  @Test
  void aCopyRemembersWhereAnUnsetByteWasFirstRead() {
    try (Chunks chunks = new Chunks(new Machine(ShadowSlots.COUNT).slots)) {
      ShadowMemory memory = new ShadowMemory(chunks);
      memory.fill(BASE + 12, 4, ShadowMemory.FRESH);
      memory.copy(BASE, BASE + 100, 16, 5);
      memory.copy(BASE + 100, BASE + 200, 16, 9);
      assertThat(memory.birthAt(BASE + 212, 4, 20)).isEqualTo(new Birth(5, BASE + 12, 1));
    }
  }
}
