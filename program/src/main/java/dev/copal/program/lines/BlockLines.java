package dev.copal.program.lines;

import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.LineRow;
import dev.copal.trace.model.Block;
import dev.copal.x86.Disassembler;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The lines that begin in a block, by the {@link LineRules}.
 *
 * @param first those at its first instruction, unless a jump led there
 * @param later those at its other instructions
 * @param target where its last instruction leads if that is a direct jump; else {@link #NO_TARGET}
 * @param atTarget those that begin there, if the jump is taken
 */
record BlockLines(List<LineStart> first, List<Later> later, long target, List<LineStart> atTarget) {
  static final long NO_TARGET = -1;
  private static final BlockLines NONE = new BlockLines(List.of(), List.of(), NO_TARGET, List.of());

  record Later(int instruction, LineStart start) {}

  static BlockLines of(Block block, Symbols symbols) {
    CodeAddress code = block.ticks() == 0 ? null : symbols.code(block, block.pc());
    if (code == null || !code.file().hasDebugInfo()) {
      return NONE;
    }
    ObjectFile file = code.file();
    long bias = code.loadBias();
    List<LineStart> first = new ArrayList<>();
    List<Later> later = new ArrayList<>();
    int instruction = 0;
    for (LineRow row : LineRules.inSequence(file, code.elfAddress(), block.endPc() - bias)) {
      // A row can point past a prefix.
      while (block.pcOf(instruction + 1) - bias <= row.address()
          && instruction + 1 < block.instructionCount()) {
        instruction++;
      }
      var start = new LineStart(row, file, row.address());
      if (instruction == 0) {
        first.add(start);
      } else {
        later.add(new Later(instruction, start));
      }
    }
    if (block.exit() != Block.Exit.JUMP && block.exit() != Block.Exit.BRANCH) {
      return new BlockLines(first, later, NO_TARGET, List.of());
    }
    int last = block.instructionCount() - 1;
    long target = Disassembler.targetOf(block.codeOf(last), block.pcOf(last));
    return new BlockLines(
        first,
        later,
        target,
        LineRules.afterJump(file, block.pcOf(last) - bias, target - bias).stream()
            .map(row -> new LineStart(row, file, target - bias))
            .toList());
  }

  BlockLines keeping(Predicate<LineStart> wanted) {
    return new BlockLines(
        first.stream().filter(wanted).toList(),
        later.stream().filter(each -> wanted.test(each.start())).toList(),
        target,
        atTarget.stream().filter(wanted).toList());
  }
}
