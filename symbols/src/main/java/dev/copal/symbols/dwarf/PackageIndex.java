package dev.copal.symbols.dwarf;

import dev.copal.symbols.elf.ElfFile;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.Section;
import dev.copal.symbols.elf.SectionReader;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * {@code .debug_cu_index} or {@code .debug_tu_index}: which part of each section of a {@code .dwp}
 * file belongs to which unit.
 *
 * <pre>
 * header | an id for each slot | a row for each slot | a section for each column
 *        | offsets, by row and column | sizes, likewise
 * </pre>
 */
final class PackageIndex {
  static final int GNU_VERSION = 2;

  // By DW_SECT number, which differs between the GNU extension and DWARF 5.
  private static final Map<Long, String> GNU_SECTIONS =
      Map.of(
          1L,
          ".debug_info",
          2L,
          ".debug_types",
          3L,
          ".debug_abbrev",
          4L,
          ".debug_line",
          5L,
          ".debug_loc",
          6L,
          ".debug_str_offsets");
  private static final Map<Long, String> STANDARD_SECTIONS =
      Map.of(
          1L,
          ".debug_info",
          3L,
          ".debug_abbrev",
          4L,
          ".debug_line",
          5L,
          ".debug_loclists",
          6L,
          ".debug_str_offsets",
          8L,
          ".debug_rnglists");

  private final ElfFile elf;
  private final Section index;
  private final Map<Long, Long> rows = new LinkedHashMap<>();
  private final Map<String, Long> columns = new HashMap<>();
  private long rowBytes;
  private long offsets;
  private long sizes;

  PackageIndex(ElfFile elf, String name) {
    this.elf = elf;
    index = elf.section(name);
    if (elf.has(name)) {
      Malformed.salvage(this::read);
    }
  }

  private void read() {
    SectionReader in = index.at(0);
    int version = in.u16();
    if (version != GNU_VERSION && version != 5) {
      throw in.malformed("unknown version " + version);
    }
    rowBytes = in.skip(Short.BYTES).u32() * Integer.BYTES;
    long units = in.u32();
    long slots = in.u32();
    SectionReader ids = in.take(slots * Long.BYTES);
    SectionReader numbers = in.take(slots * Integer.BYTES);
    for (long column = 0; column < rowBytes; column += Integer.BYTES) {
      String section = (version == GNU_VERSION ? GNU_SECTIONS : STANDARD_SECTIONS).get(in.u32());
      if (section != null) {
        columns.put(section, column);
      }
    }
    offsets = in.position();
    sizes = in.skip(units * rowBytes).position();
    while (ids.hasMore()) {
      long id = ids.u64();
      long number = numbers.u32();
      if (number != 0) {
        rows.put(id, number - 1);
      }
    }
  }

  Set<Long> ids() {
    return rows.keySet();
  }

  /** A section as the unit's own {@code .dwo} file had it. Strings are shared by all. */
  Section section(long id, String name) {
    Section whole = elf.section(name + ".dwo");
    Long column = columns.get(name);
    if (column == null) {
      return whole;
    }
    long cell = Objects.requireNonNull(rows.get(id)) * rowBytes + column;
    return whole.slice(index.at(offsets + cell).u32(), index.at(sizes + cell).u32());
  }

  /** The section that holds the units themselves. */
  String unitSection() {
    return columns.containsKey(".debug_types") ? ".debug_types" : ".debug_info";
  }
}
