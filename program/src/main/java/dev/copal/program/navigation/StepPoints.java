package dev.copal.program.navigation;

import dev.copal.index.Recording;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.FunctionScope;
import dev.copal.symbols.dwarf.LineRow;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.Block;
import dev.copal.trace.store.Contents;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the line table says of each instruction, for a step by line. The rules are gdb's. */
final class StepPoints {
  /**
   * An instruction.
   *
   * @param frames its inlined calls, innermost first. The first has the line of the statement that
   *     it is in.
   * @param startsStatement whether it is the first of one
   * @param function where its function starts, or 0
   * @param bodyOffset how far it lies after the end of its function's prologue; negative inside
   *     that
   */
  record Point(
      List<SourcePlace> frames,
      boolean startsStatement,
      long function,
      long bodyOffset,
      Block.Exit exit) {}

  /** {@code push rbp; mov rbp, rsp}, after any {@code endbr64}. */
  private static final Pattern SETS_UP_FRAME = Pattern.compile("(f30f1efa)?554889e5");

  private static final int SET_UP_BYTES = 8;

  private final Symbols symbols;
  private final Contents contents;
  private final Map<Long, Point> points = new HashMap<>();

  StepPoints(Recording recording, Symbols symbols) {
    this.symbols = symbols;
    contents = recording.trace().contents();
  }

  Point of(Block block, int instruction) {
    return points.computeIfAbsent(
        (long) block.id() * Block.MOST_INSTRUCTIONS + instruction, _ -> find(block, instruction));
  }

  private Point find(Block block, int instruction) {
    CodeAddress code = symbols.code(block, block.pcOf(instruction));
    List<SourcePlace> frames = new ArrayList<>(symbols.frames(code));
    Block.Exit exit = instruction == block.instructionCount() - 1 ? block.exit() : Block.Exit.NEXT;
    if (code == null || frames.getFirst().line() == 0) {
      return new Point(frames, false, 0, 1, exit);
    }
    long address = code.elfAddress();
    List<LineRow> rows = code.file().statements().within(address, address + 1);
    if (!rows.isEmpty() && frames.size() == 1) {
      SourcePlace place = frames.getFirst();
      frames.set(
          0,
          new SourcePlace(
              place.module(),
              place.function(),
              rows.getLast().file(),
              rows.getLast().line(),
              place.kind()));
    }
    Symbol function =
        code.file().symbolAt(address).filter(symbol -> !symbol.isColdPart()).orElse(null);
    return new Point(
        frames,
        !rows.isEmpty() && rows.getLast().address() == address,
        function == null ? 0 : function.address() + code.loadBias(),
        function == null ? 1 : address - bodyOf(function, code.file(), block.origin().object()),
        exit);
  }

  /**
   * Where LLVM marks the end of the prologue, or else the first statement after the frame is set
   * up, or else the entry.
   */
  private long bodyOf(Symbol function, ObjectFile file, int object) {
    long start = function.address();
    long end = start + function.size();
    List<FunctionScope> scopes = file.scopesAt(start);
    long marked =
        scopes.isEmpty()
            ? end
            : scopes.getLast().die().unit().lines().nextPrologueEnd(start - 1).orElse(end);
    byte[] first = new byte[SET_UP_BYTES];
    file.offsetOfAddress(start)
        .ifPresent(offset -> contents.read(object, offset, first, 0, first.length));
    Matcher setUp = SETS_UP_FRAME.matcher(HexFormat.of().formatHex(first));
    if (!setUp.lookingAt()) {
      return start;
    }
    long framed = start + setUp.end() / 2;
    return marked >= start && marked < end
        ? marked
        : file.statements().within(framed, end).stream()
            .mapToLong(LineRow::address)
            .filter(address -> address >= framed)
            .findFirst()
            .orElse(start);
  }
}
