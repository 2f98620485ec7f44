package dev.copal.symbols.dwarf;

import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.Section;
import dev.copal.symbols.elf.SectionReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Range lists and location lists, in their DWARF 4 and DWARF 5 encodings. */
public final class AddressLists {
  // The DW_RLE numbers. DW_LLE has one more, DEFAULT_LOCATION, which shifts those after it.
  private static final int END_OF_LIST = 0;
  private static final int BASE_ADDRESSX = 1;
  private static final int STARTX_ENDX = 2;
  private static final int STARTX_LENGTH = 3;
  private static final int OFFSET_PAIR = 4;
  private static final int BASE_ADDRESS = 5;
  private static final int START_END = 6;
  private static final int START_LENGTH = 7;
  private static final int DEFAULT_LOCATION = 5;
  private static final long SELECTS_BASE = -1;
  private static final int AT_GNU_RANGES_BASE = 0x2132;

  /** What follows the length in the header of a DWARF 5 table of lists. */
  private static final int TABLE_HEADER = 8;

  /** Addresses, and in a location list the expression that holds for them. */
  record Range(long start, long end, @Nullable SectionReader expression) {
    boolean contains(long address) {
      return address >= start && address < end;
    }
  }

  private AddressLists() {}

  /** The code of an entry, without what the linker discarded. */
  static List<Range> ranges(Die die) {
    List<Range> ranges = new ArrayList<>(1);
    Attribute list = die.own(At.RANGES);
    if (list != null) {
      Malformed.salvage(() -> read(list, false, ranges));
    } else {
      Attribute low = die.own(At.LOW_PC);
      Attribute high = low == null ? null : die.own(At.HIGH_PC);
      if (low != null && high != null) {
        long start = low.address();
        ranges.add(
            new Range(start, high.isConstant() ? start + high.number() : high.address(), null));
      }
    }
    ranges.removeIf(range -> !die.unit().dwarf().isCode(range.start));
    return ranges;
  }

  /** The expression that a location attribute gives for an address, if it gives one. */
  public static @Nullable SectionReader expressionAt(Attribute location, long address) {
    if (location.isBlock()) {
      return location.block();
    }
    List<Range> ranges = new ArrayList<>();
    read(location, true, ranges);
    return ranges.stream()
        .filter(range -> range.contains(address))
        .min(Comparator.comparing(range -> range.end == Long.MAX_VALUE))
        .map(Range::expression)
        .orElse(null);
  }

  /**
   * The first expression that holds from an address on, even if for no instruction. At a function's
   * entry that is how a parameter came, where {@link #expressionAt} may already allow for the first
   * statements.
   */
  public static @Nullable SectionReader firstExpressionFrom(Attribute location, long address) {
    List<Range> ranges = new ArrayList<>();
    if (!location.isBlock()) {
      read(location, true, ranges);
    }
    return ranges.stream()
        .filter(range -> range.start == address)
        .findFirst()
        .map(Range::expression)
        .orElseGet(() -> expressionAt(location, address));
  }

  private static void read(Attribute list, boolean located, List<Range> out) {
    Unit unit = list.unit();
    boolean split = unit.dwarf().isSplit();
    if (unit.version() < 5 && split && located) {
      readSplitLocations(unit.dwarf().section(".debug_loc").at(list.number()), unit, out);
      return;
    } else if (unit.version() < 5) {
      Section section = unit.linked().dwarf().section(located ? ".debug_loc" : ".debug_ranges");
      long base = split ? unit.linked().root().number(AT_GNU_RANGES_BASE, 0) : 0;
      readPairs(section.at(base + list.number()), unit.baseAddress(), located, out);
      return;
    }
    Section section = unit.dwarf().section(located ? ".debug_loclists" : ".debug_rnglists");
    long offset = list.number();
    if (list.form() == Form.LOCLISTX || list.form() == Form.RNGLISTX) {
      long table =
          split
              ? unit.afterHeader(TABLE_HEADER)
              : unit.root().number(located ? At.LOCLISTS_BASE : At.RNGLISTS_BASE, -1);
      offset = table + unit.offsetInTable(section, table, offset);
    }
    readEntries(section.at(offset), unit, located, out);
  }

  /** GNU's forerunner of the DWARF 5 encoding: the same first kinds, with lengths of fixed size. */
  private static void readSplitLocations(SectionReader in, Unit unit, List<Range> out) {
    long base = unit.baseAddress();
    for (int kind = in.u8(); kind != END_OF_LIST; kind = in.u8()) {
      if (kind > OFFSET_PAIR) {
        throw in.malformed("unknown kind of entry " + kind);
      }
      long start = kind == OFFSET_PAIR ? base + in.u32() : unit.indexedAddress(in.uleb());
      if (kind == BASE_ADDRESSX) {
        base = start;
      } else {
        // gcc 12 makes a range that starts inside a call two bytes too short, so its length can be
        // negative.
        long end =
            kind == STARTX_ENDX
                ? unit.indexedAddress(in.uleb())
                : (kind == OFFSET_PAIR ? base : start) + in.signed(Integer.BYTES);
        out.add(new Range(start, end, in.take(in.u16())));
      }
    }
  }

  private static void readPairs(SectionReader in, long unitBase, boolean located, List<Range> out) {
    long base = unitBase;
    while (true) {
      long start = in.u64();
      long end = in.u64();
      if (start == 0 && end == 0) {
        return;
      } else if (start == SELECTS_BASE) {
        base = end;
      } else {
        out.add(new Range(base + start, base + end, located ? in.take(in.u16()) : null));
      }
    }
  }

  private static void readEntries(SectionReader in, Unit unit, boolean located, List<Range> out) {
    long base = unit.baseAddress();
    for (int code = in.u8(); code != END_OF_LIST; code = in.u8()) {
      int kind = located && code > DEFAULT_LOCATION ? code - 1 : code;
      if (located && code == DEFAULT_LOCATION) {
        out.add(new Range(0, Long.MAX_VALUE, in.take(in.uleb())));
        continue;
      }
      long start =
          switch (kind) {
            case BASE_ADDRESSX, STARTX_ENDX, STARTX_LENGTH -> unit.indexedAddress(in.uleb());
            case OFFSET_PAIR -> base + in.uleb();
            case BASE_ADDRESS, START_END, START_LENGTH -> in.u64();
            default -> throw in.malformed("unknown kind of entry " + code);
          };
      if (kind == BASE_ADDRESS || kind == BASE_ADDRESSX) {
        base = start;
        continue;
      }
      long end =
          switch (kind) {
            case STARTX_ENDX -> unit.indexedAddress(in.uleb());
            case OFFSET_PAIR -> base + in.uleb();
            case START_END -> in.u64();
            default -> start + in.uleb();
          };
      out.add(new Range(start, end, located ? in.take(in.uleb()) : null));
    }
  }
}
