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
    BlockLines inside =
        at(LineRules.inSequence(file, code.elfAddress(), block.endPc() - bias), block, code);
    if (block.exit() != Block.Exit.JUMP && block.exit() != Block.Exit.BRANCH) {
      return inside;
    }
    int last = block.instructionCount() - 1;
    long target = Disassembler.targetOf(block.codeOf(last), block.pcOf(last));
    return new BlockLines(
        inside.first,
        inside.later,
        target,
        LineRules.afterJump(file, block.pcOf(last) - bias, target - bias).stream()
            .map(row -> new LineStart(row, file.statements()))
            .toList());
  }

  /** Where a breakpoint on a line stops in a block, given where lines begin in it. */
  BlockLines forBreakpoint(Block block, Symbols symbols, String path, int line) {
    BlockLines begun = keeping(start -> start.line() == line && start.file().equals(path));
    CodeAddress code = block.ticks() == 0 ? null : symbols.code(block, block.pc());
    if (code == null || !code.file().hasDebugInfo()) {
      return begun;
    }
    ObjectFile file = code.file();
    List<LineRow> pieces =
        file.statements().within(code.elfAddress(), block.endPc() - code.loadBias()).stream()
            .filter(row -> row.address() >= code.elfAddress())
            .filter(row -> row.line() == line && row.file().equals(path))
            .toList();
    boolean elsewhere = pieces.isEmpty() && begun.atTarget.isEmpty();
    return elsewhere || !LinePieces.firstIsEnough(file, code.elfAddress())
        ? begun
        : at(pieces.stream().filter(row -> LinePieces.isFirst(file, row)).toList(), block, code);
  }

  /** Puts each of some rows at its instruction. */
  private static BlockLines at(List<LineRow> rows, Block block, CodeAddress code) {
    List<LineStart> first = new ArrayList<>();
    List<Later> later = new ArrayList<>();
    int instruction = 0;
    for (LineRow row : rows) {
      // A row can point past a prefix.
      while (block.pcOf(instruction + 1) - code.loadBias() <= row.address()
          && instruction + 1 < block.instructionCount()) {
        instruction++;
      }
      var start = new LineStart(row, code.file().statements());
      if (instruction == 0) {
        first.add(start);
      } else {
        later.add(new Later(instruction, start));
      }
    }
    return new BlockLines(first, later, NO_TARGET, List.of());
  }

  BlockLines keeping(Predicate<LineStart> wanted) {
    return new BlockLines(
        first.stream().filter(wanted).toList(),
        later.stream().filter(each -> wanted.test(each.start())).toList(),
        target,
        atTarget.stream().filter(wanted).toList());
  }
}
