package dev.copal.program.divert;

import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.FunctionScope;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.types.Types;
import java.util.List;

/** The function that starts at an address, for a debugger that is not told which one it calls. */
public record CalledFunction(Symbols symbols, int space, long pc, long time) {
  public boolean isMalloc() {
    CodeAddress code = symbols.code(space, pc, time);
    return code != null
        && code.file().aliasesAt(code.elfAddress()).stream()
            .anyMatch(symbol -> symbol.name().equals("malloc"));
  }

  /**
   * False if it is declared to return nothing, or a number.
   *
   * @param otherwise the answer without debug information
   */
  public boolean mayReturnAddress(boolean otherwise) {
    CodeAddress code = symbols.code(space, pc, time);
    List<FunctionScope> scopes = code == null ? List.of() : code.file().scopesAt(code.elfAddress());
    Die function = scopes.isEmpty() ? null : scopes.getLast().die();
    if (function == null || !function.unit().hasTypes()) {
      return otherwise;
    }
    Die result = Types.underlying(function.type());
    return result != null && result.tag() != Tag.BASE_TYPE && result.tag() != Tag.ENUMERATION_TYPE;
  }
}
