package dev.copal.sql.tables;

import static dev.copal.sql.duckdb.SqlType.Simple.BLOB;

import dev.copal.base.Cache;
import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.index.tables.BlockRuns;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.sql.effects.CodeFilter;
import dev.copal.sql.tables.Columns.Partitions;
import dev.copal.symbols.ObjectFile;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.store.BlockTable;
import dev.copal.x86.Disassembler;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How often each instruction and line ran, from the index's counts of blocks. */
public final class CodeCounts {
  private static final long ESTIMATED_ROWS = 100_000;
  private static final long BYTES_OF_A_LINE = 64;

  /** An instruction of a process, as one of the blocks that hold it has it. */
  private record Counted(int pid, Block block, int instruction, long pc, long count) {
    byte[] code() {
      return block.codeOf(instruction);
    }

    Counted plus(Counted other) {
      return new Counted(pid, block, instruction, pc, count + other.count);
    }
  }

  /** One address can hold different code, or the same code of another file, at different times. */
  private record Distinct(long pc, ByteBuffer code, @Nullable String module) {}

  private record SourceLine(String file, int line) {}

  private record Covered(String module, SourceLine source, long count) {}

  private final Recording recording;
  private final Symbols symbols;
  private final Cache<List<MemoryObject>, List<Covered>> coverage;
  private @Nullable List<BlockRuns> blockRuns;

  private CodeCounts(Recording recording, Symbols symbols) {
    this.recording = recording;
    this.symbols = symbols;
    coverage = recording.trace().budget().newCache(lines -> BYTES_OF_A_LINE * lines.size());
  }

  public static void register(Database database, Recording recording, Symbols symbols)
      throws SQLException {
    CodeCounts counts = new CodeCounts(recording, symbols);
    database.register(
        new Columns<Counted>()
            .integer("pid", Counted::pid)
            .integer("pc", Counted::pc)
            .text("instruction", row -> Disassembler.text(row.code(), row.pc()))
            .with("bytes", BLOB, Counted::code)
            .text("module", row -> symbols.moduleOf(row.block()))
            .text("function", row -> counts.placeOf(row).function())
            .text("file", row -> counts.placeOf(row).file())
            .integer("line", row -> Columns.line(counts.placeOf(row).line()))
            .integer("count", Counted::count)
            .table("copal_instructions", ESTIMATED_ROWS, counts::instructions));
    database.register(
        new Columns<Covered>()
            .text("module", Covered::module)
            .text("file", row -> row.source().file())
            .integer("line", row -> row.source().line())
            .integer("count", Covered::count)
            .table("copal_lines", ESTIMATED_ROWS, counts::lines));
  }

  private SourcePlace placeOf(Counted row) {
    return symbols.of(row.block(), row.instruction());
  }

  private synchronized List<BlockRuns> blockRuns() {
    if (blockRuns == null) {
      blockRuns = recording.index().blockRuns();
    }
    return blockRuns;
  }

  private Partitions<Counted> instructions(Filter filter) {
    Ranges pids = filter.ranges("pid");
    CodeFilter code = new CodeFilter(filter, symbols);
    BitSet nearby = code.nearby(recording);
    List<List<BlockRuns>> processes =
        List.copyOf(
            blockRuns().stream()
                .filter(runs -> pids.contains(runs.pid()))
                .collect(Collectors.groupingBy(BlockRuns::pid, TreeMap::new, Collectors.toList()))
                .values());
    return new Partitions<>(
        processes.size(), place -> instructionsOf(processes.get(place), nearby, code));
  }

  private List<Counted> instructionsOf(List<BlockRuns> process, BitSet nearby, CodeFilter code) {
    BlockTable blocks = recording.trace().blocks();
    Map<Distinct, Counted> totals = new HashMap<>();
    for (BlockRuns runs : process) {
      for (int place = 0; place < runs.ids().length; place++) {
        int id = runs.ids()[place];
        if (!nearby.get(id)) {
          continue;
        }
        Block block = blocks.get(id);
        long left = block.ticks() == 0 ? 0 : code.matching(block);
        for (; left != 0; left &= left - 1) {
          int i = Long.numberOfTrailingZeros(left);
          Counted row = new Counted(runs.pid(), block, i, block.pcOf(i), runs.counts()[place]);
          Distinct key =
              new Distinct(row.pc(), ByteBuffer.wrap(row.code()), symbols.moduleOf(block));
          totals.merge(key, row, Counted::plus);
        }
      }
    }
    return totals.values().stream()
        .sorted(Comparator.comparingLong(Counted::pc).thenComparingInt(row -> row.block().id()))
        .toList();
  }

  private Partitions<Covered> lines(Filter filter) {
    List<List<MemoryObject>> modules =
        List.copyOf(
            ModuleTables.modules(recording, filter).stream()
                .map(LoadedModule::object)
                .distinct()
                .collect(
                    Collectors.groupingBy(
                        Symbols::moduleName, LinkedHashMap::new, Collectors.toList()))
                .values());
    return new Partitions<>(
        modules.size(),
        place -> {
          Map<String, Boolean> wanted = new HashMap<>();
          return coverage.get(modules.get(place), files -> linesOf(files, blockRuns())).stream()
              .filter(
                  row ->
                      wanted.computeIfAbsent(
                          row.source().file(), file -> filter.mayMatch("file", file)))
              .toList();
        });
  }

  /** Several files can have one module's name, and then their counts add up. */
  private List<Covered> linesOf(List<MemoryObject> files, List<BlockRuns> runs) {
    Map<SourceLine, Long> totals = new HashMap<>();
    for (MemoryObject object : files) {
      ObjectFile file = symbols.file(object);
      if (!file.hasDebugInfo()) {
        continue;
      }
      NavigableMap<Long, Long> counts = countsByElfAddress(object, runs);
      Map<SourceLine, Long> most = new HashMap<>();
      file.forEachLine(
          row -> {
            if (row.line() != 0 && row.address() < row.endAddress()) {
              long count = 0;
              for (long each : counts.subMap(row.address(), row.endAddress()).values()) {
                count = Math.max(count, each);
              }
              most.merge(new SourceLine(row.file(), row.line()), count, Math::max);
            }
          });
      most.forEach((line, count) -> totals.merge(line, count, Long::sum));
    }
    String module = Symbols.moduleName(files.getFirst());
    return totals.entrySet().stream()
        .sorted(
            Map.Entry.comparingByKey(
                Comparator.comparing(SourceLine::file).thenComparingInt(SourceLine::line)))
        .map(total -> new Covered(module, total.getKey(), total.getValue()))
        .toList();
  }

  private NavigableMap<Long, Long> countsByElfAddress(MemoryObject object, List<BlockRuns> all) {
    BlockTable blocks = recording.trace().blocks();
    NavigableMap<Long, Long> counts = new TreeMap<>();
    for (BlockRuns runs : all) {
      for (int place = 0; place < runs.ids().length; place++) {
        Block block = blocks.get(runs.ids()[place]);
        CodeAddress code =
            block.origin().object() == object.id() ? symbols.code(block, block.pc()) : null;
        for (int i = 0; code != null && i < block.ticks(); i++) {
          counts.merge(block.pcOf(i) - code.loadBias(), runs.counts()[place], Long::sum);
        }
      }
    }
    return counts;
  }
}
