package dev.copal.program.sources;

import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.names.Symbols;
import dev.copal.program.time.RealTime;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.CompiledFile;
import dev.copal.symbols.dwarf.LineRow;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.store.BlockTable;
import dev.copal.trace.store.KeptSource;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;

/**
 * Copies into a new trace the source files that have code that ran. It reads the journal and the
 * line tables of the units that ran, and no segment. For one use, by one thread.
 */
public final class SourceKeeper {
  /** Readers load all the sources at once. */
  public static final int MOST_BYTES = 32 << 20;

  /** A distribution's debug files are large, and name sources that are seldom installed. */
  private static final String SYSTEM_DEBUG_FILES = "/usr/lib/debug/";

  private final Recording recording;
  private final Symbols symbols;
  private final RealTime realTime;
  private final Map<String, KeptSource> kept = new TreeMap<>();
  private final Set<String> leftOut = new HashSet<>();
  private long bytes;

  public SourceKeeper(Recording recording, Symbols symbols, RealTime realTime) {
    this.recording = recording;
    this.symbols = symbols;
    this.realTime = realTime;
  }

  /** Returns how many files were left out because of {@link #MOST_BYTES}. */
  public int keep() throws IOException {
    Map<MemoryObject, List<LoadedModule>> loads = new LinkedHashMap<>();
    for (LoadedModule module : recording.spaces().modules()) {
      if (module.executable()) {
        loads.computeIfAbsent(module.object(), _ -> new ArrayList<>()).add(module);
      }
    }
    loads.forEach(
        (object, modules) -> {
          MemoryObject debug = recording.spaces().object(object.debugObject());
          if ((debug == null || !debug.path().startsWith(SYSTEM_DEBUG_FILES))
              && symbols.file(object).hasDebugInfo()) {
            BuildTime built = BuildTime.of(object, loadingOf(modules.getFirst()));
            filesThatRan(object, modules).forEach(file -> add(file, built));
          }
        });
    if (!kept.isEmpty()) {
      KeptSource.write(recording.trace().directory(), List.copyOf(kept.values()));
    }
    return leftOut.size();
  }

  private Instant loadingOf(LoadedModule module) {
    OptionalLong micros =
        realTime.microsAt(Math.max(module.startTime(), recording.trace().startTime()));
    return micros.isEmpty()
        ? Instant.now()
        : Instant.EPOCH.plus(micros.getAsLong(), ChronoUnit.MICROS);
  }

  private Collection<CompiledFile> filesThatRan(MemoryObject object, List<LoadedModule> modules) {
    long lowest = modules.stream().mapToLong(LoadedModule::start).min().orElseThrow();
    long highest = modules.stream().mapToLong(LoadedModule::end).max().orElseThrow();
    BlockTable blocks = recording.trace().blocks();
    ObjectFile file = symbols.file(object);
    Map<String, CompiledFile> files = new LinkedHashMap<>();
    for (int id = 0; id < blocks.idLimit(); id++) {
      // Where a block lies is known without decoding it.
      if (blocks.contains(id)
          && blocks.pc(id) >= lowest
          && blocks.pc(id) < highest
          && blocks.get(id).origin().object() == object.id()) {
        addFilesOf(blocks.get(id), file, files);
      }
    }
    return files.values();
  }

  private static void addFilesOf(Block block, ObjectFile file, Map<String, CompiledFile> files) {
    OptionalLong start = file.addressOfOffset(block.origin().offset());
    LineRow row = null;
    for (int i = 0; start.isPresent() && i < block.instructionCount(); i++) {
      long address = start.getAsLong() + block.pcOf(i) - block.pc();
      if (row == null || address >= row.endAddress()) {
        row = file.lineAt(address).orElse(null);
        if (row != null && !files.containsKey(row.file())) {
          file.fileOf(row).ifPresent(found -> files.put(found.path(), found));
        }
      }
    }
  }

  private void add(CompiledFile file, BuildTime built) {
    if (!(DiskSource.read(file.path()) instanceof DiskSource.Found found)) {
      return;
    }
    KeptSource source =
        new KeptSource(file.path(), file.directory(), found.text(), built.judge(file, found));
    if (!kept.containsKey(file.path())) {
      if (bytes + found.text().size() > MOST_BYTES) {
        leftOut.add(file.path());
        return;
      }
      bytes += found.text().size();
    }
    // A file of several modules matches only if it matches them all.
    kept.merge(
        file.path(),
        source,
        (one, other) -> one.match().compareTo(other.match()) <= 0 ? one : other);
  }
}
