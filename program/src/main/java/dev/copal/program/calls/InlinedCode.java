package dev.copal.program.calls;

import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.dwarf.FunctionScope;
import dev.copal.symbols.dwarf.LineRow;
import dev.copal.trace.model.Block;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Cuts blocks into pieces that each lie in one nest of inlined calls. Thread-safe. */
final class InlinedCode {
  /**
   * Consecutive instructions of a block.
   *
   * @param sites outermost first
   * @param decisive whether a statement begins in it or it ends in a jump, so that it is more than
   *     instructions that were scheduled among another function's
   */
  record Piece(int instruction, long pc, List<InlinedSite> sites, boolean decisive) {}

  private final Symbols symbols;
  private final Map<FunctionScope, InlinedSite> sites = new ConcurrentHashMap<>();
  private final Map<Integer, List<Piece>> byBlock = new ConcurrentHashMap<>();

  InlinedCode(Symbols symbols) {
    this.symbols = symbols;
  }

  /** None if no debug information describes the block, as in the PLT. */
  List<Piece> of(Block block) {
    List<Piece> pieces = byBlock.get(block.id());
    if (pieces == null) {
      pieces = cut(block);
      byBlock.put(block.id(), pieces);
    }
    return pieces;
  }

  private List<Piece> cut(Block block) {
    List<Piece> pieces = new ArrayList<>();
    for (int i = 0; i < block.ticks(); i++) {
      CodeAddress code = symbols.code(block, block.pcOf(i));
      List<FunctionScope> scopes =
          code == null || code.kind() == CodeKind.STUB
              ? List.of()
              : code.file().scopesAt(code.elfAddress());
      if (code == null || scopes.isEmpty()) {
        continue;
      }
      List<InlinedSite> nest = nestAt(code, scopes);
      long address = code.elfAddress();
      // Code that was merged from several places has no line, and is said to be the outer
      // function's.
      LineRow row = code.file().lineAt(address).filter(found -> found.line() != 0).orElse(null);
      boolean decisive =
          row != null
              && ((i == block.ticks() - 1 && jumps(block))
                  || (row.statement() && row.address() == address));
      if (pieces.isEmpty() || !pieces.getLast().sites().equals(nest)) {
        pieces.add(new Piece(i, block.pcOf(i), nest, decisive));
      } else if (decisive) {
        Piece last = pieces.removeLast();
        pieces.add(new Piece(last.instruction(), last.pc(), nest, true));
      }
    }
    return List.copyOf(pieces);
  }

  private static boolean jumps(Block block) {
    return block.exit() == Block.Exit.JUMP
        || block.exit() == Block.Exit.BRANCH
        || block.exit() == Block.Exit.INDIRECT_JUMP;
  }

  private List<InlinedSite> nestAt(CodeAddress code, List<FunctionScope> scopes) {
    List<InlinedSite> nest = new ArrayList<>();
    for (int depth = scopes.size() - 2; depth >= 0; depth--) {
      int inner = depth;
      if (scopes.get(inner).isRestOf(scopes.get(inner + 1))) {
        continue;
      }
      nest.add(
          sites.computeIfAbsent(
              scopes.get(inner),
              _ -> {
                List<SourcePlace> frames = symbols.frames(code);
                return new InlinedSite(frames.get(inner).function(), frames.get(inner + 1));
              }));
    }
    return nest;
  }
}
