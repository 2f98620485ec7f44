package dev.copal.sql.effects;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.trace.model.Block;
import dev.copal.trace.store.BlockTable;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * What a filter says about code: pc, module, function, file and line. The cheap questions come
 * first, so that few blocks are symbolized. Thread-safe.
 */
public final class CodeFilter {
  /** For up to this many segments, only their own blocks are looked at, and not the trace's. */
  private static final int FEW_SEGMENTS = 16;

  private static final List<String> COLUMNS = List.of("pc", "module", "function", "file", "line");

  private final Filter filter;
  private final Symbols symbols;
  private final Ranges pcs;
  private final boolean restricts;
  private final Map<Integer, Filter> byObject = new ConcurrentHashMap<>();
  private final Map<Integer, Long> byBlock = new ConcurrentHashMap<>();

  public CodeFilter(Filter whole, Symbols symbols) {
    this.symbols = symbols;
    filter = whole.mapLeaves(leaf -> isAboutCode(leaf) ? leaf : Filter.Constant.ANY);
    pcs = filter.ranges("pc");
    restricts = filter != Filter.Constant.ANY;
  }

  static boolean isAboutCode(Filter filter) {
    return COLUMNS.stream().anyMatch(filter::mentions);
  }

  CodeFilter forFilter(Filter other) {
    return new CodeFilter(other, symbols);
  }

  boolean restricts() {
    return restricts;
  }

  /** A bit for each of a block's instructions that may match. */
  public long matching(Block block) {
    if (!restricts) {
      return -1L >>> -block.instructionCount();
    }
    if (!pcs.overlaps(block.pc(), block.endPc() - 1)) {
      return 0;
    }
    Long known = byBlock.get(block.id());
    if (known == null) {
      known = test(block);
      byBlock.put(block.id(), known);
    }
    return known;
  }

  boolean matches(Tick kernelStep) {
    return pcs.contains(kernelStep.pc())
        && holds(
            filter,
            kernelStep.pc(),
            needsPlace(filter) || filter.mentions("module")
                ? symbols.of(kernelStep)
                : SourcePlace.UNKNOWN);
  }

  /** The ids of the blocks from the lowest pc that may match to the highest. */
  public BitSet nearby(Recording recording) {
    List<Ranges.Range> ranges = pcs.asList();
    return ranges.isEmpty()
        ? new BitSet()
        : recording.index().blocksWithin(ranges.getFirst().low(), ranges.getLast().high());
  }

  /** The ids of the blocks that may match, among at least those that ran in some segments. */
  BitSet blocks(Recording recording, BitSet segments) {
    BlockTable table = recording.trace().blocks();
    IntStream ids =
        segments.cardinality() > FEW_SEGMENTS || !pcs.isAll()
            ? nearby(recording).stream()
            : segments.stream()
                .boxed()
                .flatMap(segment -> recording.index().blockRuns(segment).stream())
                .flatMapToInt(runs -> IntStream.of(runs.ids()));
    BitSet found = new BitSet();
    ids.filter(id -> pcs.overlaps(table.pc(id), table.endPc(id) - 1))
        .filter(id -> matching(table.get(id)) != 0)
        .forEach(found::set);
    return found;
  }

  private long test(Block block) {
    Filter rest = filter;
    if (needsPlace(filter) || filter.mentions("module")) {
      String module = symbols.moduleOf(block);
      rest =
          byObject.computeIfAbsent(
              block.origin().object(), _ -> forFile(filter.given("module", module), block));
    }
    if (!rest.isPossible()) {
      return 0;
    }
    List<SourcePlace> places = needsPlace(rest) ? symbols.of(block) : null;
    long found = 0;
    for (int i = 0; i < block.instructionCount(); i++) {
      SourcePlace place = places == null ? SourcePlace.UNKNOWN : places.get(i);
      found |= holds(rest, block.pcOf(i), place) ? 1L << i : 0;
    }
    return found;
  }

  /** A file without debug information has no lines, and no functions but its symbols and stubs. */
  private Filter forFile(Filter rest, Block block) {
    CodeAddress code = needsPlace(rest) ? symbols.code(block, block.pc()) : null;
    if (code == null || code.file().hasDebugInfo()) {
      return rest;
    }
    return rest.mapLeaves(
        leaf -> {
          boolean absent =
              leaf instanceof Filter.Text(String column, Filter.Match match, String name)
                  && column.equals("function")
                  && match == Filter.Match.EQUAL
                  && !name.endsWith("@plt")
                  && code.file().symbolsNamed(name).isEmpty();
          return absent || leaf.mentions("file") || leaf.mentions("line")
              ? Filter.Constant.NONE
              : leaf;
        });
  }

  private static boolean needsPlace(Filter filter) {
    return filter.mentions("function") || filter.mentions("file") || filter.mentions("line");
  }

  private static boolean holds(Filter filter, long pc, SourcePlace place) {
    return switch (filter) {
      case Filter.Constant _ -> filter.isPossible();
      case Filter.And and -> and.parts().stream().allMatch(part -> holds(part, pc, place));
      case Filter.Or or -> or.parts().stream().anyMatch(part -> holds(part, pc, place));
      case Filter.Within(String column, Ranges values) ->
          column.equals("pc")
              ? values.contains(pc)
              : place.line() != 0 && values.contains(place.line());
      case Filter.Text text -> {
        String value =
            switch (text.column()) {
              case "module" -> place.module();
              case "function" -> place.function();
              default -> place.file();
            };
        yield value != null && text.matches(value);
      }
    };
  }
}
