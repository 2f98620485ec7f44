package dev.copal.symbols.dwarf;

import dev.copal.symbols.elf.Malformed;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where the source's statements begin in the machine code. An optimiser can begin several at one
 * instruction, and they may belong to different inlined functions.
 */
public final class Statements {
  private static final int AT_INLINE = 0x20;
  private static final int AT_PRODUCER = 0x25;
  private static final int AT_DECL_FILE = 0x3a;
  private static final int AT_DECL_LINE = 0x3b;

  private final Dwarf dwarf;
  private final Map<Unit, Boolean> byLlvm = new ConcurrentHashMap<>();
  private final LongFunction<List<SourceFrame>> frames;

  /** The functions that a unit defines outside other functions, by file and first line. */
  private final Map<Unit, Map<String, NavigableMap<Long, List<Die>>>> definitions =
      new ConcurrentHashMap<>();

  /** {@code frames} names the scopes at an address. */
  public Statements(Dwarf dwarf, LongFunction<List<SourceFrame>> frames) {
    this.dwarf = dwarf;
    this.frames = frames;
  }

  /**
   * Those that begin in a range of one function, in order, after the last that begins before it.
   */
  public List<LineRow> within(long start, long end) {
    Unit unit = dwarf.unitAt(start);
    return unit == null ? List.of() : unit.lines().statements(start, end);
  }

  /**
   * The lines that are running at a statement: those of the inlined calls around it, outermost
   * first, and then its own. gcc and Go mark a calling line themselves, and only once, so for them
   * this is just the statement. LLVM marks every change of line, even the way back from a callee.
   */
  public List<LineRow> nestOf(LineRow statement) {
    Unit unit = dwarf.unitAt(statement.address());
    if (unit == null
        || statement.address() == statement.endAddress()
        || !byLlvm.computeIfAbsent(unit, Statements::isByLlvm)) {
      return List.of(statement);
    }
    List<LineRow> nest = new ArrayList<>(List.of(statement));
    frames.apply(statement.address()).stream()
        .skip(1)
        .forEach(
            caller -> {
              String file = caller.file();
              if (file != null && caller.line() != 0) {
                nest.addFirst(
                    new LineRow(
                        statement.address(), statement.endAddress(), file, caller.line(), true));
              }
            });
    return nest;
  }

  /**
   * Whether a jump to an address begins the statement that is marked above it. LLVM marks only a
   * change of line in the order of the code, so it leaves out the head of a loop that follows the
   * loop's set-up.
   */
  public boolean isUnmarkedStart(long address) {
    Unit unit = dwarf.unitAt(address);
    if (unit == null || !byLlvm.computeIfAbsent(unit, Statements::isByLlvm)) {
      return false;
    }
    LineRow row = unit.lines().rowAt(address);
    while (row != null && row.line() == 0 && row.endAddress() > row.address()) {
      row = unit.lines().rowAt(row.endAddress());
    }
    return row != null && (!row.statement() || row.address() < address);
  }

  /** rustc says "clang LLVM" too. */
  private static boolean isByLlvm(Unit unit) {
    return Malformed.orElse(
        () -> Objects.requireNonNullElse(unit.root().string(AT_PRODUCER), "").contains("clang"),
        false);
  }

  /** The function that a statement was written in; null if that cannot be told. */
  public @Nullable String functionOf(LineRow statement) {
    List<SourceFrame> around = frames.apply(statement.address());
    for (SourceFrame frame : around) {
      if (frame.line() == statement.line() && statement.file().equals(frame.file())) {
        return frame.function();
      }
    }
    Unit unit = dwarf.unitAt(statement.address());
    return unit == null
        ? null
        : Malformed.orElse(
                () -> Optional.ofNullable(definedAround(statement, unit, around)),
                Optional.<String>empty())
            .orElse(null);
  }

  /** A statement with no instruction of its own: its function is the last that starts above it. */
  private @Nullable String definedAround(LineRow statement, Unit unit, List<SourceFrame> around) {
    Map.Entry<Long, List<Die>> above =
        definitions
            .computeIfAbsent(unit, Statements::definedIn)
            .getOrDefault(statement.file(), Collections.emptyNavigableMap())
            .floorEntry((long) statement.line());
    // One that is at the address wins, because it tells a template's instances and lambdas apart.
    List<FunctionScope> scopes = dwarf.scopesAt(statement.address());
    long best = above == null ? 1 : above.getKey();
    int chosen = -1;
    for (int depth = scopes.size() - 1; depth >= 0; depth--) {
      Die function = scopes.get(depth).die();
      long line = lineOf(function);
      if (line >= best && line <= statement.line() && statement.file().equals(fileOf(function))) {
        best = line;
        chosen = depth;
      }
    }
    if (chosen >= 0) {
      return around.get(chosen).function();
    } else if (above == null) {
      return null;
    }
    List<String> names =
        above.getValue().stream()
            .flatMap(die -> Stream.ofNullable(DieNames.linked(die)))
            .distinct()
            .toList();
    return names.size() == 1 ? names.getFirst() : null;
  }

  private static Map<String, NavigableMap<Long, List<Die>>> definedIn(Unit unit) {
    Stream<Die> defined =
        unit.all(Tag.SUBPROGRAM).stream()
            .filter(die -> die.has(AT_INLINE) || die.has(At.LOW_PC) || die.has(At.RANGES));
    // After link-time optimisation the functions that were only inlined are in other units.
    Stream<Die> inlined =
        unit.all(Tag.INLINED_SUBROUTINE).stream().flatMap(die -> Stream.ofNullable(die.origin()));
    Map<String, NavigableMap<Long, List<Die>>> found = new HashMap<>();
    for (Die function : Stream.concat(defined, inlined).distinct().toList()) {
      String file = fileOf(function);
      if (file != null && !isNested(function)) {
        found
            .computeIfAbsent(file, _ -> new TreeMap<>())
            .computeIfAbsent(lineOf(function), _ -> new ArrayList<>(1))
            .add(function);
      }
    }
    return found;
  }

  private static boolean isNested(Die function) {
    for (Die scope = function.declaration().parent(); scope != null; scope = scope.parent()) {
      if (scope.tag() == Tag.SUBPROGRAM) {
        return true;
      }
    }
    return false;
  }

  /** The line at which a function's definition starts, or 0. */
  static long lineOf(Die function) {
    Attribute line = function.inherited(AT_DECL_LINE);
    return line == null ? 0 : line.number();
  }

  private static @Nullable String fileOf(Die function) {
    Attribute file = function.inherited(AT_DECL_FILE);
    return file == null ? null : file.unit().lines().file(file.number());
  }
}
