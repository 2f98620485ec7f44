package dev.copal.symbols.dwarf;

import dev.copal.base.Lazy;
import dev.copal.symbols.elf.ElfFile;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.Section;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A {@code .dwo} file, or a {@code .dwp} file that packs many: the units that skeletons stand for.
 */
public final class SplitFile {
  private final ElfFile elf;
  private final Dwarf linked;
  private final PackageIndex compileIndex;
  private final PackageIndex typeIndex;
  private final Lazy<Map<Long, Unit>> types = new Lazy<>(this::readTypes);

  SplitFile(ElfFile elf, Dwarf linked) {
    this.elf = elf;
    this.linked = linked;
    compileIndex = new PackageIndex(elf, ".debug_cu_index");
    typeIndex = new PackageIndex(elf, ".debug_tu_index");
  }

  public static boolean isPackage(ElfFile elf) {
    return elf.has(".debug_cu_index");
  }

  /** Whether it is a package in the format that came before DWARF 5's. */
  public static boolean isGnuPackage(ElfFile elf) {
    return isPackage(elf)
        && Malformed.orElse(
            () -> elf.section(".debug_cu_index").at(0).u16() == PackageIndex.GNU_VERSION, false);
  }

  /** The {@link Skeleton#id}s that a file has units for. None if it is any other kind of file. */
  public static Set<Long> idsIn(ElfFile elf) {
    return new SplitFile(elf, new Dwarf(elf, Optional.empty())).ids();
  }

  Set<Long> ids() {
    return isPackage(elf)
        ? compileIndex.ids()
        : loose(".debug_info", null)
            .filter(unit -> !unit.definesType())
            .map(Unit::splitId)
            .collect(Collectors.toSet());
  }

  Optional<Unit> unitOf(Unit skeleton) {
    long id = skeleton.splitId();
    return (isPackage(elf) ? packed(compileIndex, id, skeleton) : loose(".debug_info", skeleton))
        .filter(unit -> !unit.definesType() && unit.splitId() == id)
        .findFirst();
  }

  /** By signature. */
  Map<Long, Unit> typeUnits() {
    return types.get();
  }

  Collection<String> problems() {
    return elf.problems();
  }

  private Map<Long, Unit> readTypes() {
    Stream<Unit> all =
        isPackage(elf)
            ? typeIndex.ids().stream().flatMap(id -> packed(typeIndex, id, null))
            : Stream.concat(loose(".debug_info", null), loose(".debug_types", null));
    return all.filter(Unit::definesType)
        .collect(
            Collectors.toMap(
                Unit::signature, unit -> unit, (first, _) -> first, LinkedHashMap::new));
  }

  private Stream<Unit> loose(String name, @Nullable Unit skeleton) {
    return elf.sections(name + ".dwo").stream()
        .flatMap(units -> read(units, other -> elf.section(other + ".dwo"), skeleton));
  }

  private Stream<Unit> packed(PackageIndex index, long id, @Nullable Unit skeleton) {
    if (!index.ids().contains(id)) {
      return Stream.empty();
    }
    Map<String, Section> parts = new ConcurrentHashMap<>();
    Function<String, Section> sections =
        name -> parts.computeIfAbsent(name, _ -> index.section(id, name));
    return Malformed.orElse(
        () -> read(sections.apply(index.unitSection()), sections, skeleton), Stream.empty());
  }

  private Stream<Unit> read(
      Section units, Function<String, Section> others, @Nullable Unit skeleton) {
    Function<String, Section> sections =
        name -> name.equals(".debug_info") ? units : others.apply(name);
    return new Dwarf(linked, new Dwarf.Split(this, sections, skeleton)).ownUnits().stream();
  }
}
