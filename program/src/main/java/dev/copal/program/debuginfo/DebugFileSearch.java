package dev.copal.program.debuginfo;

import dev.copal.base.Lazy;
import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.names.ModuleFiles;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.Skeleton;
import dev.copal.symbols.dwarf.SplitFile;
import dev.copal.symbols.elf.DebugFiles;
import dev.copal.symbols.elf.ElfFile;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.SupplementaryLink;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.store.AddedDebugFiles.Kind;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Adds to a trace the debug files that its modules lack. A file is taken only if its id or checksum
 * shows that it is from the same build. The trace has to be opened again to see them.
 */
public final class DebugFileSearch {
  /** Hears what a search finds. Modules are named by their paths. */
  public interface Listener {
    void added(String module, Path file);

    /** A module says that it has debug information elsewhere, and that was not found. */
    void missing(String module, String what);
  }

  private final Recording recording;
  private final List<Path> offered;
  private final Optional<Debuginfod> servers;
  private final Listener listener;
  private final Lazy<Map<Long, Path>> offeredUnits = new Lazy<>(this::indexOfferedUnits);

  /** {@code offered} are files to try before the usual places, and the servers come last. */
  public DebugFileSearch(
      Recording recording, List<Path> offered, Optional<Debuginfod> servers, Listener listener) {
    this.recording = recording;
    this.offered = offered;
    this.servers = servers;
    this.listener = listener;
  }

  public void run() throws IOException {
    for (MemoryObject object :
        recording.spaces().modules().stream()
            .filter(LoadedModule::executable)
            .map(LoadedModule::object)
            .distinct()
            .toList()) {
      complete(new ModuleFiles(recording, object));
    }
  }

  private void complete(ModuleFiles module) throws IOException {
    MemoryObject object = module.object();
    MemorySegment contents = module.contents();
    var program = new ElfFile(contents);
    MemorySegment described =
        program.has(".debug_info") ? contents : module.debug().orElse(contents);
    // Files that belong with the debug information are looked for beside what holds it.
    List<Path> homes =
        new ArrayList<>(DebugFiles.resolve(Path.of("/"), object.path()).stream().toList());
    if (!new ElfFile(described).has(".debug_info")) {
      Optional<Path> found =
          offered.stream()
              .filter(file -> describes(file, program))
              .findFirst()
              .or(
                  () ->
                      homes.stream()
                          .findFirst()
                          .flatMap(home -> DebugFiles.find(home, contents).debug())
                          .filter(file -> describes(file, program)))
              .or(
                  () ->
                      program
                          .buildId()
                          .flatMap(this::fetch)
                          .filter(file -> describes(file, program)));
      if (found.isEmpty()) {
        return;
      }
      add(object, Kind.DEBUG, object.id(), found.get());
      described = MemorySegment.ofArray(Files.readAllBytes(found.get()));
      homes.addFirst(found.get());
    }
    if (module.supplement().isEmpty()) {
      addSupplement(object, described, homes);
    }
    addSplitUnits(object, ObjectFile.open(described, null, null, module).missingUnits(), homes);
  }

  private void addSupplement(MemoryObject object, MemorySegment described, List<Path> homes)
      throws IOException {
    SupplementaryLink link =
        Malformed.orElse(
                () -> SupplementaryLink.of(new ElfFile(described)),
                Optional.<SupplementaryLink>empty())
            .orElse(null);
    if (link == null) {
      return;
    }
    Stream<Path> usual =
        homes.stream().flatMap(home -> DebugFiles.find(home, described).supplementary().stream());
    Optional<Path> found =
        Stream.concat(offered.stream(), usual)
            .filter(
                file ->
                    holds(
                        file,
                        bytes ->
                            link.leadsTo(new ElfFile(bytes)) && isSupplement(new ElfFile(bytes))))
            .findFirst()
            .or(() -> fetch(link.id()));
    if (found.isPresent()) {
      add(object, Kind.DWZ, object.id(), found.get());
    } else {
      listener.missing(object.path(), "the supplementary debug file " + link.name());
    }
  }

  /** With {@code .debug_sup}, the files that refer to a supplement carry its id too. */
  private static boolean isSupplement(ElfFile file) {
    return file.segments().isEmpty();
  }

  private void addSplitUnits(MemoryObject object, List<Skeleton> units, List<Path> homes)
      throws IOException {
    Set<Long> found = new HashSet<>();
    List<Path> packages = homes.stream().map(home -> Path.of(home + ".dwp")).toList();
    boolean hasPackage = recording.trace().addedDebugFiles().has(Kind.DWP, object.id());
    for (Skeleton unit : units) {
      if (found.contains(unit.id())) {
        continue;
      }
      List<Path> places =
          new ArrayList<>(Stream.ofNullable(offeredUnits.get().get(unit.id())).toList());
      places.addAll(packages);
      places.addAll(placesOf(unit, homes));
      for (Path file : places) {
        Set<Long> ids = unitsIn(file);
        boolean isPackage = holds(file, bytes -> SplitFile.isPackage(new ElfFile(bytes)));
        if (ids.contains(unit.id()) && !(isPackage && hasPackage)) {
          add(object, isPackage ? Kind.DWP : Kind.DWO, isPackage ? object.id() : unit.id(), file);
          hasPackage |= isPackage;
          found.addAll(isPackage ? ids : Set.of(unit.id()));
          break;
        }
      }
    }
    List<Skeleton> left = units.stream().filter(unit -> !found.contains(unit.id())).toList();
    if (!left.isEmpty()) {
      listener.missing(object.path(), Skeleton.describe(left));
    }
  }

  /** Where the compiler wrote it, and beside the program in case the two were moved together. */
  private static List<Path> placesOf(Skeleton unit, List<Path> homes) {
    List<Path> places = new ArrayList<>();
    DebugFiles.resolve(Path.of(""), unit.directory())
        .flatMap(directory -> DebugFiles.resolve(directory, unit.name()))
        .ifPresent(places::add);
    for (Path home : homes) {
      for (String name :
          List.of(unit.name(), unit.name().substring(unit.name().lastIndexOf('/') + 1))) {
        DebugFiles.resolve(home.resolveSibling(""), name).ifPresent(places::add);
      }
    }
    return places;
  }

  private Map<Long, Path> indexOfferedUnits() {
    Map<Long, Path> files = new HashMap<>();
    offered.forEach(file -> unitsIn(file).forEach(id -> files.putIfAbsent(id, file)));
    return files;
  }

  private static Set<Long> unitsIn(Path file) {
    return DebugFiles.inspect(file, bytes -> Optional.of(SplitFile.idsIn(new ElfFile(bytes))))
        .orElse(Set.of());
  }

  private static boolean describes(Path file, ElfFile program) {
    return holds(
        file,
        bytes -> new ElfFile(bytes).has(".debug_info") && DebugFiles.belongsTo(program, bytes));
  }

  private static boolean holds(Path file, Predicate<MemorySegment> test) {
    return DebugFiles.inspect(file, bytes -> Optional.of(test.test(bytes))).orElse(false);
  }

  private Optional<Path> fetch(String buildId) {
    return servers.flatMap(client -> client.fetch(buildId));
  }

  private void add(MemoryObject object, Kind kind, long number, Path file) throws IOException {
    recording.trace().addedDebugFiles().add(kind, number, file);
    listener.added(object.path(), file);
  }
}
