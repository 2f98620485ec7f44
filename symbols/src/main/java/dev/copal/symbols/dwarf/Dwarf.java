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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The units of one file's debug information, found by address or by offset. */
public final class Dwarf {
  private final ElfFile elf;
  private final Optional<Dwarf> supplementary;
  private final Lazy<NavigableMap<Long, Unit>> units = new Lazy<>(() -> readUnits(".debug_info"));
  private final Lazy<Map<Long, Unit>> typeUnits = new Lazy<>(this::indexTypeUnits);
  private final Lazy<RangeIndex<Long>> listed = new Lazy<>(this::readAranges);
  private final Lazy<RangeIndex<Long>> unlisted = new Lazy<>(this::indexUnlistedUnits);

  public Dwarf(ElfFile elf, Optional<Dwarf> supplementary) {
    this.elf = elf;
    this.supplementary = supplementary;
  }

  Section section(String name) {
    return elf.section(name);
  }

  boolean isCode(long address) {
    return elf.isCode(address);
  }

  Optional<Dwarf> supplementary() {
    return supplementary;
  }

  public Collection<Unit> units() {
    return units.get().values();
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
    Unit unit = typeUnits.get().get(signature);
    return unit == null ? null : unit.definedType();
  }

  private Map<Long, Unit> indexTypeUnits() {
    return Stream.concat(units().stream(), readUnits(".debug_types").values().stream())
        .filter(Unit::definesType)
        .collect(Collectors.toMap(Unit::signature, unit -> unit, (first, _) -> first));
  }

  public @Nullable Unit unitAt(long address) {
    Long start = listed.get().find(address);
    start = start != null ? start : unlisted.get().find(address);
    return start == null ? null : units.get().get(start);
  }

  /** The function at an address and the calls inlined into it there, innermost first. */
  public List<FunctionScope> scopesAt(long address) {
    Unit unit = unitAt(address);
    List<FunctionScope> scopes = new ArrayList<>();
    FunctionScope scope = unit == null ? null : unit.functionAt(address);
    for (; scope != null; scope = scope.inlinedAt(address)) {
      scopes.addFirst(scope);
    }
    return scopes;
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
    for (Unit unit : units()) {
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
