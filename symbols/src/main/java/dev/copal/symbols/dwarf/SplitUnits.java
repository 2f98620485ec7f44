package dev.copal.symbols.dwarf;

import dev.copal.base.Lazy;
import dev.copal.symbols.elf.ElfFile;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.stream.Stream;

/**
 * Finds the split unit of each skeleton in a linked file, and opens only the files that it needs.
 */
final class SplitUnits {
  private final Dwarf linked;
  private final SplitSource source;
  private final Lazy<Optional<SplitFile>> packaged;
  private final Map<Unit, Unit> found = new ConcurrentHashMap<>();
  private final Set<SplitFile> opened = new CopyOnWriteArraySet<>();

  SplitUnits(Dwarf linked, SplitSource source) {
    this.linked = linked;
    this.source = source;
    packaged = new Lazy<>(() -> source.packageFile().map(this::open));
  }

  /** The unit itself unless it is a skeleton whose file is at hand. */
  Unit resolve(Unit unit) {
    Unit known = found.get(unit);
    return known != null
        ? known
        : found.computeIfAbsent(
            unit,
            _ ->
                Skeleton.of(unit)
                    .flatMap(skeleton -> fileOf(skeleton.id()))
                    .flatMap(file -> file.unitOf(unit))
                    .orElse(unit));
  }

  boolean has(Skeleton skeleton) {
    return packageWith(skeleton.id()).isPresent() || source.hasObject(skeleton.id());
  }

  /** Those of the files that {@link #resolve} has opened. */
  Stream<Unit> typeUnits() {
    return opened.stream().flatMap(file -> file.typeUnits().values().stream());
  }

  /** One at most, since a build can have thousands of files. */
  Stream<String> problems() {
    return opened.stream().flatMap(file -> file.problems().stream()).distinct().limit(1);
  }

  private Optional<SplitFile> fileOf(long id) {
    return packageWith(id)
        .or(() -> source.hasObject(id) ? Optional.of(open(source.object(id))) : Optional.empty());
  }

  private Optional<SplitFile> packageWith(long id) {
    return packaged.get().filter(file -> file.ids().contains(id));
  }

  private SplitFile open(MemorySegment contents) {
    var file = new SplitFile(new ElfFile(contents), linked);
    opened.add(file);
    return file;
  }
}
