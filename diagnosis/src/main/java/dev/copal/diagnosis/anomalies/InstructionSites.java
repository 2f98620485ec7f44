package dev.copal.diagnosis.anomalies;

import dev.copal.program.names.CodeAddress;
import dev.copal.trace.model.Block;
import dev.copal.x86.InstructionFacts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keeps something for each instruction of the program's own that is worth watching. */
final class InstructionSites<T> {
  /** Gives null for an instruction that is not. */
  interface Maker<T> {
    @Nullable T make(CodeAddress at, InstructionFacts instruction);
  }

  private final Probes probes;
  private final Maker<T> maker;
  private final Map<Integer, List<@Nullable T>> byBlock = new HashMap<>();
  private int lastBlock = -1;
  private List<@Nullable T> last = new ArrayList<>();

  InstructionSites(Probes probes, Maker<T> maker) {
    this.probes = probes;
    this.maker = maker;
  }

  @Nullable T at(Block block, int instruction) {
    if (!probes.code.includes(block) || block.exit() == Block.Exit.REPEAT) {
      return null;
    } else if (block.id() != lastBlock) {
      lastBlock = block.id();
      last = byBlock.computeIfAbsent(lastBlock, _ -> make(block));
    }
    return last.get(instruction);
  }

  private List<@Nullable T> make(Block block) {
    List<@Nullable T> made = new ArrayList<>();
    for (int i = 0; i < block.instructionCount(); i++) {
      CodeAddress at = probes.symbols.code(block, block.pcOf(i));
      made.add(
          at == null || probes.isInLibrary(at)
              ? null
              : maker.make(at, InstructionFacts.of(block.codeOf(i))));
    }
    return made;
  }
}
