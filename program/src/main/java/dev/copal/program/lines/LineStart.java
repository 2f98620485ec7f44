package dev.copal.program.lines;

import dev.copal.base.Lazy;
import dev.copal.symbols.dwarf.LineRow;
import dev.copal.symbols.dwarf.Statements;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A place in the machine code at which an execution of a source line can begin. */
public final class LineStart {
  private final LineRow row;
  private final Supplier<Optional<String>> function;

  LineStart(LineRow row, Statements statements) {
    this.row = row;
    // This reads the unit's entries, which a filter on the file and line usually makes needless.
    function = new Lazy<>(() -> Optional.ofNullable(statements.functionOf(row)));
  }

  public String file() {
    return row.file();
  }

  public int line() {
    return row.line();
  }

  /** The innermost inlined function that the line was written in. */
  public @Nullable String function() {
    return function.get().orElse(null);
  }
}
