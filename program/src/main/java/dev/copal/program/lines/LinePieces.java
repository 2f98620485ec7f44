package dev.copal.program.lines;

import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.FunctionScope;
import dev.copal.symbols.dwarf.LineRow;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.Symbol;
import java.util.List;
import java.util.Optional;

/**
 * A line's code can be in several pieces, as a loop's set-up, step and test are. gdb puts a
 * breakpoint only on the first piece in each block of the source.
 */
final class LinePieces {
  private LinePieces() {}

  /**
   * In optimised code, a later piece may be a copy of the statement that runs instead of the first.
   */
  static boolean firstIsEnough(ObjectFile file, long address) {
    List<FunctionScope> scopes = file.scopesAt(address);
    return !scopes.isEmpty() && !Malformed.orElse(scopes.getLast()::mayBeOptimised, true);
  }

  static boolean isFirst(ObjectFile file, LineRow piece) {
    long address = piece.address();
    long start = file.functionAt(address).map(Symbol::address).orElse(address);
    return Malformed.orElse(
        () ->
            file.statements().within(start, address).stream()
                .filter(row -> row.address() >= start && row.address() < address)
                .filter(row -> row.line() == piece.line() && row.file().equals(piece.file()))
                .noneMatch(row -> blockAt(file, row.address()).equals(blockAt(file, address))),
        true);
  }

  private static Optional<Die> blockAt(ObjectFile file, long address) {
    return file.scopesAt(address).stream().findFirst().map(scope -> within(scope.die(), address));
  }

  private static Die within(Die block, long address) {
    return block.children(Tag.LEXICAL_BLOCK).stream()
        .filter(inner -> inner.covers(address))
        .findFirst()
        .map(inner -> within(inner, address))
        .orElse(block);
  }
}
