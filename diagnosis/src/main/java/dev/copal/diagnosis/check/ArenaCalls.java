package dev.copal.diagnosis.check;

import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.shadow.HeapBlocks;
import dev.copal.trace.model.Register;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Gives a tag of its own to each block that an arena hands out. The arena's functions run with
 * their shadow.
 */
final class ArenaCalls {
  private static final int MOST_ARGUMENTS = 3;

  private final CheckState state;

  ArenaCalls(CheckState state) {
    this.state = state;
  }

  void allocate(int sizeArgument) {
    long arena = sizeArgument == 0 ? 0 : state.argument(0);
    long size = state.argument(sizeArgument);
    during(
        () -> {
          long address = state.register(Register.RAX);
          if (address != 0) {
            int row =
                state.blocks().add(address, size, state.shadow.time(), HeapBlocks.Family.ARENA);
            state.thread.space.arenas.computeIfAbsent(arena, _ -> new HashSet<>()).add(row);
            state.registers().setTag(Register.RAX, state.blocks().tag(row));
            state.forget(address, size);
          }
        });
  }

  void reset() {
    Map<Long, Set<Integer>> arenas = state.thread.space.arenas;
    Set<Integer> rows =
        arenas.remove(arenas.containsKey(state.argument(0)) ? state.argument(0) : 0L);
    for (int row : rows == null ? Set.<Integer>of() : rows) {
      state.blocks().free(row, state.shadow.time());
    }
    during(() -> {});
  }

  void free() {
    HeapBlocks blocks = state.blocks();
    for (int number = MOST_ARGUMENTS - 1; number >= 0 && state.thread.arenaCall == 0; number--) {
      int row = blocks.withTag(state.argumentTag(number));
      if (row != HeapBlocks.NONE
          && blocks.family(row) == HeapBlocks.Family.ARENA
          && blocks.start(row) == state.argument(number)) {
        if (blocks.isLive(row)) {
          state.thread.space.arenas.values().forEach(rows -> rows.remove(row));
          blocks.free(row, state.shadow.time());
        } else {
          state.report(
              FindingKind.DOUBLE_FREE,
              Deed.FREES,
              state.shadow.time(),
              blocks.start(row),
              0,
              () -> Sighting.OfBlock.of(blocks, row, true));
        }
        break;
      }
    }
    during(() -> {});
  }

  /**
   * An arena may keep its lists in freed blocks, so its own accesses are not judged. Only the
   * outermost call counts.
   */
  private void during(Runnable atReturn) {
    CheckedThread thread = state.thread;
    if (thread.arenaCall == 0 || thread.arenaCall < state.register(Register.RSP)) {
      thread.arenaCall = state.register(Register.RSP);
      state.onReturn(
          () -> {
            thread.arenaCall = 0;
            atReturn.run();
          });
    }
  }
}
