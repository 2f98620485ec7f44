package dev.copal.symbols.dwarf;

import dev.copal.base.Lazy;
import dev.copal.symbols.elf.ElfFile;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.RangeIndex;
import dev.copal.symbols.elf.Section;
import dev.copal.symbols.elf.SectionReader;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The units of one file's debug information, found by address or by offset. A split unit takes the
 * place of its skeleton. It has a Dwarf of its own for its sections, which leaves questions about
 * the whole program to the linked file's.
 */
public final class Dwarf {
  /** One unit's share of a split file. Type units have no skeleton. */
  record Split(SplitFile file, Function<String, Section> sections, @Nullable Unit skeleton) {}

  private final ElfFile elf;
  private final Optional<Dwarf> supplementary;
  private final Dwarf linked;
  private final @Nullable Split split;
  private final SplitUnits splitUnits;
  private final Lazy<List<Unit>> resolved = new Lazy<>(this::resolveUnits);
  private final Lazy<NavigableMap<Long, Unit>> units = new Lazy<>(() -> readUnits(".debug_info"));
  private final Lazy<Map<Long, Unit>> typeUnits = new Lazy<>(this::indexTypeUnits);
  private final Lazy<RangeIndex<Long>> listed = new Lazy<>(this::readAranges);
  private final Lazy<RangeIndex<Long>> unlisted = new Lazy<>(this::indexUnlistedUnits);

  public Dwarf(ElfFile elf, Optional<Dwarf> supplementary) {
    this(elf, supplementary, SplitSource.NONE);
  }

  public Dwarf(ElfFile elf, Optional<Dwarf> supplementary, SplitSource source) {
    this.elf = elf;
    this.supplementary = supplementary;
    linked = this;
    split = null;
    splitUnits = new SplitUnits(this, source);
  }

  Dwarf(Dwarf linked, Split split) {
    this.linked = linked;
    this.split = split;
    elf = linked.elf;
    supplementary = Optional.empty();
    splitUnits = linked.splitUnits;
  }

  boolean isSplit() {
    return split != null;
  }

  @Nullable Unit skeleton() {
    return split == null ? null : split.skeleton();
  }

  Section section(String name) {
    return split == null ? elf.section(name) : split.sections().apply(name);
  }

  boolean isCode(long address) {
    return elf.isCode(address);
  }

  Optional<Dwarf> supplementary() {
    return supplementary;
  }

  /** Every unit of the program. This opens all of its split files. */
  public Collection<Unit> units() {
    return linked.resolved.get();
  }

  /** Those in this very file, so skeletons too. They have all the line tables. */
  Collection<Unit> ownUnits() {
    return units.get().values();
  }

  private List<Unit> resolveUnits() {
    List<Unit> compiled = ownUnits().stream().map(splitUnits::resolve).toList();
    return Stream.of(
            compiled.stream(), readUnits(".debug_types").values().stream(), splitUnits.typeUnits())
        .flatMap(some -> some)
        .toList();
  }

  /** The skeletons whose split units are not at hand. */
  public List<Skeleton> missingUnits() {
    return skeletons().stream().filter(skeleton -> !splitUnits.has(skeleton)).toList();
  }

  public List<Skeleton> skeletons() {
    // Split units cannot do without this section, and a look for it expands nothing.
    return elf.has(".debug_addr")
        ? ownUnits().stream().flatMap(unit -> Skeleton.of(unit).stream()).toList()
        : List.of();
  }

  /** The damage that has been met in split files. */
  public Stream<String> splitProblems() {
    return splitUnits.problems();
  }

  public void forEachLine(Consumer<LineRow> action) {
    ownUnits().forEach(unit -> forEachLine(unit, action));
  }

  /** Reads the functions and lines of the first units, up to so many bytes of them. */
  public void readFirst(long bytes) {
    long left = bytes;
    for (Unit unit : ownUnits()) {
      if (left > 0 && !unit.definesType()) {
        Unit whole = splitUnits.resolve(unit);
        whole.functionAt(0);
        forEachLine(unit, _ -> {});
        left -= whole.end() - whole.start();
      }
    }
  }

  private void forEachLine(Unit unit, Consumer<LineRow> action) {
    if (!unit.definesType()) {
      unit.lines().forEach(address -> unit.equals(ownUnitAt(address)), action);
    }
  }

  private NavigableMap<Long, Unit> readUnits(String name) {
    NavigableMap<Long, Unit> found = new TreeMap<>();
    Section section = section(name);
    Malformed.salvage(
        () -> {
          for (SectionReader in = section.at(0); in.hasMore(); ) {
            int start = in.position();
            SectionReader body = in.takeRecord();
            if (!body.hasMore()) {
              throw in.malformed("an empty unit");
            }
            Malformed.salvage(() -> found.put((long) start, new Unit(this, section, start, body)));
          }
        });
    return found;
  }

  public Die dieAt(long offset) {
    Map.Entry<Long, Unit> unit = units.get().floorEntry(offset);
    if (unit == null) {
      throw section(".debug_info").malformed("no unit at offset 0x" + Long.toHexString(offset));
    }
    return unit.getValue().dieAt(offset - unit.getKey());
  }

  @Nullable Die typeWithSignature(long signature) {
    Unit unit = (split == null ? typeUnits.get() : split.file().typeUnits()).get(signature);
    return unit == null ? null : unit.definedType();
  }

  private Map<Long, Unit> indexTypeUnits() {
    return Stream.concat(ownUnits().stream(), readUnits(".debug_types").values().stream())
        .filter(Unit::definesType)
        .collect(Collectors.toMap(Unit::signature, unit -> unit, (first, _) -> first));
  }

  public @Nullable Unit unitAt(long address) {
    Unit unit = linked.ownUnitAt(address);
    return unit == null ? null : splitUnits.resolve(unit);
  }

  private @Nullable Unit ownUnitAt(long address) {
    Long start = listed.get().find(address);
    start = start != null ? start : unlisted.get().find(address);
    return start == null ? null : units.get().get(start);
  }

  /** The function at an address and the calls inlined into it there, innermost first. */
  public List<FunctionScope> scopesAt(long address) {
    Unit unit = unitAt(address);
    FunctionScope function = unit == null ? null : unit.functionAt(address);
    return function == null ? List.of() : function.scopesAt(address);
  }

  private RangeIndex<Long> readAranges() {
    List<RangeIndex.Entry<Long>> ranges = new ArrayList<>();
    Malformed.salvage(
        () -> {
          for (SectionReader all = section(".debug_aranges").at(0); all.hasMore(); ) {
            int start = all.position();
            SectionReader in = all.takeRecord();
            Long unit = in.skip(Short.BYTES).offset();
            in.skip(Short.BYTES); // the sizes of addresses and segments
            in.skip(Math.floorMod(start - in.position(), 2 * Long.BYTES));
            while (in.hasMore()) {
              long address = in.u64();
              long size = in.u64();
              if (isCode(address)) {
                ranges.add(new RangeIndex.Entry<>(address, address + size, unit));
              }
            }
          }
        });
    // Every unit that had a copy of an inline function lists it. The linker kept the first.
    return new RangeIndex<>(ranges.reversed());
  }

  /** clang and Go write no {@code .debug_aranges}, so their units have to be asked. */
  private RangeIndex<Long> indexUnlistedUnits() {
    Set<Long> known = new HashSet<>(listed.get().values());
    List<RangeIndex.Entry<Long>> ranges = new ArrayList<>();
    for (Unit unit : ownUnits()) {
      Long start = (long) unit.start();
      if (!known.contains(start)) {
        Malformed.salvage(
            () -> {
              for (AddressLists.Range range : AddressLists.ranges(unit.root())) {
                ranges.add(new RangeIndex.Entry<>(range.start(), range.end(), start));
              }
            });
      }
    }
    return new RangeIndex<>(ranges.reversed());
  }
}
