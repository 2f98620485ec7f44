package dev.copal.program.navigation;

import dev.copal.program.lines.LineStart;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.FunctionScope;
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
   * Whether a line begins at another piece than that. Never in optimised code, where a later piece
   * may be a copy of the statement that runs instead of the first.
   */
  static boolean isLater(LineStart start) {
    ObjectFile file = start.objectFile();
    long address = start.address();
    List<FunctionScope> scopes = file.scopesAt(address);
    Symbol function = file.functionAt(address).orElse(null);
    if (function == null || scopes.isEmpty() || scopes.getLast().mayBeOptimised()) {
      return false;
    }
    return Malformed.orElse(
        () ->
            file.statements().within(function.address(), address).stream()
                .filter(row -> row.address() >= function.address() && row.address() < address)
                .filter(row -> row.line() == start.line() && row.file().equals(start.file()))
                .anyMatch(row -> blockAt(file, row.address()).equals(blockAt(file, address))),
        false);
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
